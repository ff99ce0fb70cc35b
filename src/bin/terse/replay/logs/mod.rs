//! From a file's bytes to its conversations. A file per agent.

mod claude;
mod codex;
mod gemini;
mod request;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};
use tower_terse::Format;

use super::conversation::Conversation;

#[derive(Default)]
pub(super) struct Log {
    /// A compaction ends one conversation and starts the next.
    pub(super) conversations: Vec<Conversation>,
    pub(super) broken_lines: usize,
}

/// Reads one JSON document, or one to a line. Each record shows by its shape who wrote it.
pub(super) fn parse(bytes: &[u8]) -> Log {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut log = Log::default();
    let (mut claude, mut codex, mut gemini) =
        (claude::Reader::default(), codex::Reader::default(), gemini::Reader::default());
    let mut read = |record: Value| match record {
        _ if claude::wrote(&record) => claude.read(record),
        _ if codex::wrote(&record) => codex.read(record),
        _ if gemini::wrote(&record) => gemini.read(record),
        _ => log.conversations.extend(request::read(record)),
    };
    if let Ok(document) = serde_json::from_slice(bytes) {
        read(document);
    } else {
        for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
            match serde_json::from_slice(line) {
                Ok(record @ Value::Object(_)) => read(record),
                _ => log.broken_lines += 1,
            }
        }
    }
    log.conversations.extend([claude.finish(), codex.finish(), gemini.finish()].into_iter().flatten());
    log
}

/// Moves a member out. Unlike indexing, it accepts a value that is no object.
fn take(record: &mut Value, key: &str) -> Value {
    record.get_mut(key).map(Value::take).unwrap_or_default()
}

/// An array's elements, or a lone value as a list of one.
fn listed(value: Value) -> Vec<Value> {
    match value {
        Value::Array(elements) => elements,
        Value::Null => Vec::new(),
        lone => vec![lone],
    }
}

/// The conversation that a log is in the middle of, and those before it.
#[derive(Default)]
struct History {
    envelope: Map<String, Value>,
    items: Vec<Value>,
    inherited: usize,
    ended: Vec<Conversation>,
}

impl History {
    fn end(&mut self, source: &'static str, format: Format) {
        let (items, inherited) = (std::mem::take(&mut self.items), std::mem::take(&mut self.inherited));
        self.ended.extend(Conversation::new(source, format.into(), self.envelope.clone(), items, inherited));
    }

    fn note(&mut self, key: &str, value: Value) {
        if value.is_string() || value.is_array() {
            self.envelope.insert(key.into(), value);
        }
    }

    /// Adds parts under `key`, to the last message if that has the same role.
    fn append(&mut self, role: &str, key: &str, parts: Vec<Value>) {
        let last = self.items.last_mut().filter(|last| last["role"] == role);
        match last.and_then(|last| last[key].as_array_mut()) {
            Some(earlier) => earlier.extend(parts),
            None if parts.is_empty() => {}
            None => {
                self.items.push([("role", role.into()), (key, Value::Array(parts))].into_iter().collect())
            }
        }
    }
}
