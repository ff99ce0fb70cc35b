//! A conversation, and the requests that its client sent.

use serde_json::{Map, Value};
use tower_terse::{Endpoint, Format};

use super::item;

pub(super) struct Conversation {
    /// The agent that wrote the log, or the kind of file.
    pub(super) source: &'static str,
    pub(super) endpoint: Endpoint,
    pub(super) items: Vec<Value>,
    /// For each request, how many items it held.
    pub(super) turns: Vec<usize>,
    /// The last request, without its closing brackets.
    json: String,
    /// Where each item ends in `json`.
    item_ends: Vec<usize>,
}

pub(super) fn history_key(format: Format) -> &'static str {
    match format {
        Format::Responses => "input",
        Format::Gemini => "contents",
        _ => "messages",
    }
}

impl Conversation {
    /// `None` if no request was ever sent. The first `inherited` items come from before a
    /// compaction, so the replies among them were not asked for here.
    pub(super) fn new(
        source: &'static str,
        endpoint: Endpoint,
        mut envelope: Map<String, Value>,
        mut items: Vec<Value>,
        inherited: usize,
    ) -> Option<Self> {
        let replies = |at: usize| items.get(at).is_none_or(item::is_from_model);
        let turns: Vec<_> =
            (inherited.max(1)..=items.len()).filter(|&at| replies(at) && !replies(at - 1)).collect();
        let last = *turns.last()?;
        items.iter_mut().for_each(shorten_attachments);

        let key = history_key(endpoint.format);
        envelope.shift_remove(key);
        envelope.insert(key.into(), Value::Array(Vec::new()));
        let mut json = Value::Object(envelope).to_string();
        json.truncate(json.len() - "]}".len());
        let mut item_ends = Vec::new();
        for item in &items[..last] {
            json.extend([if item_ends.is_empty() { "" } else { "," }, &item.to_string()]);
            item_ends.push(json.len());
        }
        Some(Self { source, endpoint, items, turns, json, item_ends })
    }

    /// The body of the request that held `items` items.
    pub(super) fn request(&self, items: usize) -> String {
        [&self.json[..self.item_ends[items - 1]], "]}"].concat()
    }

    pub(super) fn last_request(&self) -> String {
        self.request(self.item_ends.len())
    }
}

/// Images and documents are not billed as text, so a digest stands for each one's base64.
fn shorten_attachments(node: &mut Value) {
    match node {
        Value::Array(elements) => elements.iter_mut().for_each(shorten_attachments),
        Value::Object(members) => {
            for (key, value) in members {
                match (key.as_str(), value) {
                    ("data" | "bytes" | "url" | "image_url" | "file_data", Value::String(data))
                        if data.len() > 1024 && !data.contains([' ', '\n', '"']) =>
                    {
                        let scheme = data.find(";base64,").map_or("", |at| &data[..at + ";base64,".len()]);
                        *data = format!("{scheme}{:.16}", blake3::hash(data.as_bytes()).to_hex().as_str());
                    }
                    (_, value) => shorten_attachments(value),
                }
            }
        }
        _ => {}
    }
}
