//! A provider's prefix cache, and what it would charge.

use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::item;

/// Prices in twentieths of a plain input token, so that sums are exact: 0.1 and 1.25.
pub(super) const READ: usize = 2;
pub(super) const WRITE: usize = 25;

/// The tools, the system prompt or one item of the history: the unit that a cache matches.
pub(super) struct Segment {
    key: u64,
    tokens: usize,
    pub(super) text: String,
}

/// Reads requests. A segment recurs in every later turn and in most modes, and is counted once.
#[derive(Default)]
pub(super) struct Segments(HashMap<u64, Rc<Segment>>);

impl Segments {
    /// A request's segments, in the order of its cached prefix.
    pub(super) fn of(&mut self, body: &[u8]) -> serde_json::Result<Vec<Rc<Segment>>> {
        #[derive(Deserialize)]
        struct Request<'a> {
            #[serde(borrow)]
            tools: Option<&'a RawValue>,
            system: Option<&'a RawValue>,
            instructions: Option<&'a RawValue>,
            #[serde(rename = "systemInstruction")]
            system_instruction: Option<&'a RawValue>,
            #[serde(alias = "input", alias = "contents")]
            messages: Vec<&'a RawValue>,
        }
        let request: Request<'_> = serde_json::from_slice(body)?;
        let opening = [request.tools, request.system, request.instructions, request.system_instruction];
        opening.into_iter().flatten().chain(request.messages).map(|raw| self.segment(raw.get())).collect()
    }

    fn segment(&mut self, json: &str) -> serde_json::Result<Rc<Segment>> {
        let key = foldhash::quality::FixedState::default().hash_one(json);
        if let Some(known) = self.0.get(&key) {
            return Ok(known.clone());
        }
        let value = serde_json::from_str(json)?;
        let segment = Rc::new(Segment { key, tokens: item::tokens(&value), text: item::text(&value) });
        self.0.insert(key, segment.clone());
        Ok(segment)
    }
}

/// What one conversation has cost so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// In the unit of [`READ`] and [`WRITE`].
    pub(super) bill: usize,
    /// Tokens over all requests.
    pub(super) sent: usize,
    /// Tokens in the last request.
    pub(super) last: usize,
    /// Requests that did not start with the one before.
    pub(super) breaks: usize,
}

/// A cache in which nothing expires.
#[derive(Default)]
pub(super) struct Cache {
    prefixes: HashSet<u64>,
    latest: Option<u64>,
    pub(super) usage: Usage,
}

impl Cache {
    pub(super) fn receive(&mut self, request: &[Rc<Segment>]) {
        let (mut prefix, mut continues) = (0, self.latest.is_none());
        self.usage.last = 0;
        for segment in request {
            prefix = foldhash::quality::FixedState::default().hash_one((prefix, segment.key));
            continues |= self.latest == Some(prefix);
            self.usage.bill += segment.tokens * if self.prefixes.insert(prefix) { WRITE } else { READ };
            self.usage.last += segment.tokens;
        }
        self.latest = Some(prefix);
        self.usage.sent += self.usage.last;
        self.usage.breaks += usize::from(!continues);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_bills_all_after_it_again() {
        let segment = |key, tokens| Rc::new(Segment { key, tokens, text: String::new() });
        let (a, b, c, edited) = (segment(1, 100), segment(2, 10), segment(3, 1), segment(4, 5));
        let mut cache = Cache::default();
        cache.receive(&[a.clone(), b.clone()]);
        cache.receive(&[a.clone(), b, c.clone()]);
        assert_eq!((cache.usage.bill, cache.usage.breaks), (111 * WRITE + 110 * READ, 0));
        cache.receive(&[a, edited, c]);
        assert_eq!((cache.usage.bill, cache.usage.breaks), (117 * WRITE + 210 * READ, 1));
        assert_eq!((cache.usage.sent, cache.usage.last), (327, 106));
    }
}
