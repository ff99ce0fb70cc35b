//! A validating JSON scanner that gives spans and builds no tree.
//!
//! serde_json cannot resume in the middle of a document, which is what lets a warm request skip
//! the turns it has seen.

mod string;

use std::ops::Range;

use string::string_end;
pub(crate) use string::{decode, unescape, write_escaped};

pub(crate) type Span = Range<usize>;

/// Deeper values make a document unreadable.
pub(crate) const MAX_DEPTH: usize = 512;
/// So do more values in one scanned piece, which bounds the tape to 24 MiB.
const MAX_VALUES: usize = 1 << 21;

/// Why a body cannot be read.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("not JSON at byte {0}")]
    Syntax(usize),
    #[error("nested more than {MAX_DEPTH} levels deep")]
    Depth,
    #[error("more than {MAX_VALUES} values in one message")]
    Size,
    #[error("more than {0} messages and parts")]
    Length(usize),
    #[error("no conversation under `{0}`")]
    NoHistory(&'static str),
}

#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// How many nodes this value takes, itself included.
    size: u32,
}

/// The values of one scanned piece of JSON, in document order, keys included.
#[derive(Default)]
pub(crate) struct Tape {
    nodes: Vec<Node>,
    open: Vec<usize>,
}

impl Tape {
    /// Scans a whole document.
    pub(crate) fn parse<'a>(&'a mut self, text: &'a str) -> Option<Value<'a>> {
        let start = skip_space(text.as_bytes(), 0);
        let length = self.scan(&text.as_bytes()[start..]).ok()?;
        (skip_space(text.as_bytes(), start + length) == text.len())
            .then(|| Value { text: &text[start..], nodes: &self.nodes })
    }

    /// Scans the value that starts at `body[at]`. Its spans are relative to `at`.
    pub(crate) fn value_at<'a>(&'a mut self, body: &'a [u8], at: usize) -> Result<Value<'a>, Unreadable> {
        let length = self.scan(&body[at..]).map_err(|error| match error {
            Unreadable::Syntax(offset) => Unreadable::Syntax(at + offset),
            other => other,
        })?;
        let text = simdutf8::basic::from_utf8(&body[at..at + length]).map_err(|_| Unreadable::Syntax(at))?;
        Ok(Value { text, nodes: &self.nodes })
    }

    fn scan(&mut self, bytes: &[u8]) -> Result<usize, Unreadable> {
        // Offsets are 32 bits wide, so a longer value reads as cut short.
        let bytes = &bytes[..bytes.len().min(u32::MAX as usize)];
        self.nodes.clear();
        self.open.clear();
        let mut at = 0;
        loop {
            // A member takes two nodes, its key and its value.
            if self.nodes.len() + 2 > MAX_VALUES {
                return Err(Unreadable::Size);
            }
            at = match bytes.get(at) {
                Some(&opener @ (b'{' | b'[')) => {
                    if self.open.len() == MAX_DEPTH {
                        return Err(Unreadable::Depth);
                    }
                    self.open.push(self.nodes.len());
                    self.push(at, at);
                    let first = skip_space(bytes, at + 1);
                    if bytes.get(first) != Some(&(opener + 2)) {
                        at = if opener == b'{' { self.key(bytes, first)? } else { first };
                        continue;
                    }
                    first
                }
                Some(b'"') => self.push(at, string_end(bytes, at)?),
                _ => self.push(at, scalar_end(bytes, at)?),
            };
            // Close what ends here, then move to the next value.
            loop {
                let Some(&parent) = self.open.last() else { return Ok(at) };
                let opener = bytes[self.nodes[parent].start as usize];
                at = skip_space(bytes, at);
                match bytes.get(at) {
                    Some(b',') => {
                        at = skip_space(bytes, at + 1);
                        if opener == b'{' {
                            at = self.key(bytes, at)?;
                        }
                        break;
                    }
                    // In ASCII each closing bracket is two after its opener.
                    Some(&closer) if closer == opener + 2 => {
                        at += 1;
                        self.nodes[parent].end = at as u32;
                        self.nodes[parent].size = (self.nodes.len() - parent) as u32;
                        self.open.pop();
                    }
                    _ => return Err(Unreadable::Syntax(at)),
                }
            }
        }
    }

    fn push(&mut self, start: usize, end: usize) -> usize {
        self.nodes.push(Node { start: start as u32, end: end as u32, size: 1 });
        end
    }

    fn key(&mut self, bytes: &[u8], at: usize) -> Result<usize, Unreadable> {
        let (end, value) = key_end(bytes, at)?;
        self.push(at, end);
        Ok(value)
    }
}

pub(crate) fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\n' | b'\r' | b'\t')) {
        at += 1;
    }
    at
}

/// The end of the key at `at`, and the start of its value.
pub(crate) fn key_end(bytes: &[u8], at: usize) -> Result<(usize, usize), Unreadable> {
    if bytes.get(at) != Some(&b'"') {
        return Err(Unreadable::Syntax(at));
    }
    let end = string_end(bytes, at)?;
    let colon = skip_space(bytes, end);
    if bytes.get(colon) == Some(&b':') {
        Ok((end, skip_space(bytes, colon + 1)))
    } else {
        Err(Unreadable::Syntax(colon))
    }
}

fn scalar_end(bytes: &[u8], start: usize) -> Result<usize, Unreadable> {
    let rest = &bytes[start.min(bytes.len())..];
    let length = rest.iter().take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b)).count();
    match serde_json::from_slice::<serde::de::IgnoredAny>(&rest[..length]) {
        Ok(_) => Ok(start + length),
        Err(_) => Err(Unreadable::Syntax(start)),
    }
}

/// A scanned value.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    text: &'a str,
    /// This value's node, then its descendants.
    nodes: &'a [Node],
}

impl<'a> Value<'a> {
    pub(crate) fn span(self) -> Span {
        self.nodes[0].start as usize..self.nodes[0].end as usize
    }

    pub(crate) fn raw(self) -> &'a str {
        &self.text[self.span()]
    }

    fn first_byte(self) -> u8 {
        self.text.as_bytes()[self.nodes[0].start as usize]
    }

    pub(crate) fn is_string(self) -> bool {
        self.first_byte() == b'"'
    }

    pub(crate) fn is_array(self) -> bool {
        self.first_byte() == b'['
    }

    pub(crate) fn is_object(self) -> bool {
        self.first_byte() == b'{'
    }

    /// A string's contents with its escapes as they are; empty for other values.
    pub(crate) fn word(self) -> &'a str {
        let raw = self.raw();
        if self.is_string() { &raw[1..raw.len() - 1] } else { "" }
    }

    fn children(self, wanted: bool) -> impl Iterator<Item = Self> {
        let mut rest = if wanted { &self.nodes[1..self.nodes[0].size as usize] } else { &[] };
        std::iter::from_fn(move || {
            let (nodes, later) = rest.split_at(rest.first()?.size as usize);
            rest = later;
            Some(Self { text: self.text, nodes })
        })
    }

    /// An array's elements; none for other values.
    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        self.children(self.is_array())
    }

    /// An object's keys, as string values, and their values; none for other values.
    pub(crate) fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(self.is_object());
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The last member named `key`, as providers read duplicates, unless it is null.
    #[inline]
    pub(crate) fn get(self, key: &str) -> Option<Self> {
        self.members()
            .filter(|(name, _)| name.span().len() == key.len() + 2 && name.word() == key)
            .last()
            .map(|(_, value)| value)
            .filter(|value| value.first_byte() != b'n')
    }

    /// The string member `key`, or an empty one.
    pub(crate) fn word_at(self, key: &str) -> &'a str {
        self.get(key).map_or("", Self::word)
    }

    /// Every string and scalar below this value, with the nearest key above it.
    pub(crate) fn leaves(self, key: &'a str, visit: &mut impl FnMut(&'a str, Self)) {
        self.members().for_each(|(name, value)| value.leaves(name.word(), visit));
        self.elements().for_each(|value| value.leaves(key, visit));
        if !self.is_object() && !self.is_array() {
            visit(key, self);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn values_are_found_by_key() {
        let mut tape = Tape::default();
        let value =
            tape.parse(r#" {"a": [1, {"b": []}, "x\"y"], "c": {}, "c": "last", "d": null} "#).unwrap();
        let elements: Vec<_> = value.get("a").unwrap().elements().map(Value::raw).collect();
        assert_eq!(elements, ["1", r#"{"b": []}"#, r#""x\"y""#]);
        assert_eq!(value.word_at("c"), "last");
        assert!(value.get("d").is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn accepts_what_serde_json_accepts(text in r#"(\[|\]|\{"k":|\}|,|"k":|"a\\n"|"\\u00e9é"|"\\x"|"|-1.5e3|01|true|nul| |\n){0,7}"#) {
            let valid = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            prop_assert_eq!(Tape::default().parse(&text).is_some(), valid);
        }
    }
}
