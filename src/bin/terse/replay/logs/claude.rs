//! Claude Code: `projects/<project>/<session>.jsonl`, a record for each content block.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use tower_terse::Format;

use super::{Conversation, History, listed, take};
use crate::replay::item::word;

const SOURCE: &str = "Claude Code";

pub(super) fn wrote(record: &Value) -> bool {
    record["message"].is_object() && matches!(word(record, "type"), "user" | "assistant")
        || record["subtype"] == "compact_boundary"
}

#[derive(Default)]
pub(super) struct Reader {
    /// The main conversation, and those of subagents, which older versions log in the same file.
    histories: BTreeMap<Option<String>, History>,
    /// A resumed session may log its records again.
    seen: HashSet<String>,
}

impl Reader {
    pub(super) fn read(&mut self, mut record: Value) {
        let repeated = record["uuid"].as_str().is_some_and(|uuid| !self.seen.insert(uuid.to_owned()));
        let mut message = take(&mut record, "message");
        // The client writes such a message itself, to show an error.
        if repeated || message["model"] == "<synthetic>" {
            return;
        }
        let subagent = (record["isSidechain"] == true).then(|| word(&record, "agentId").to_owned());
        let history = self.histories.entry(subagent).or_default();
        if record["subtype"] == "compact_boundary" {
            return history.end(SOURCE, Format::Anthropic);
        }
        history.note("model", take(&mut message, "model"));
        let parts = match take(&mut message, "content") {
            Value::String(text) => vec![json!({"type": "text", "text": text})],
            parts => listed(parts),
        };
        history.append(word(&record, "type"), "content", parts);
    }

    pub(super) fn finish(self) -> Vec<Conversation> {
        let ended = |mut history: History| {
            history.end(SOURCE, Format::Anthropic);
            history.ended
        };
        self.histories.into_values().flat_map(ended).collect()
    }
}
