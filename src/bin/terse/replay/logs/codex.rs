//! Codex: `sessions/<date>/rollout-*.jsonl`, which holds the Responses API's own items.

use serde_json::{Value, json};
use tower_terse::Format;

use super::{Conversation, History, listed, take};
use crate::replay::item::word;

const SOURCE: &str = "Codex";

pub(super) fn wrote(record: &Value) -> bool {
    record["payload"].is_object()
}

#[derive(Default)]
pub(super) struct Reader(History);

impl Reader {
    pub(super) fn read(&mut self, mut record: Value) {
        let (history, mut payload) = (&mut self.0, take(&mut record, "payload"));
        match word(&record, "type") {
            "session_meta" => history.note("instructions", payload["base_instructions"]["text"].clone()),
            "turn_context" => history.note("model", take(&mut payload, "model")),
            // A snapshot is for undo, and is not sent.
            "response_item" if payload["type"] != "ghost_snapshot" => {
                // Newer versions send the instructions as a message instead.
                if history.envelope.get("instructions") == Some(&payload["content"][0]["text"]) {
                    history.envelope.shift_remove("instructions");
                }
                history.items.push(payload);
            }
            "compacted" => {
                history.end(SOURCE, Format::Responses);
                history.items = match take(&mut payload, "replacement_history") {
                    Value::Null => vec![json!({"role": "user", "content": payload["message"]})],
                    items => listed(items),
                };
                history.inherited = history.items.len();
            }
            _ => {}
        }
    }

    pub(super) fn finish(mut self) -> Vec<Conversation> {
        self.0.end(SOURCE, Format::Responses);
        self.0.ended
    }
}
