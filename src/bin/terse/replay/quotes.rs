//! What the model went on to quote from tool results, and so had to be able to see.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashSet;
use regex::Regex;
use serde_json::Value;

use super::item;

/// For each turn, by the number of items in its request: what its reply quotes in a tool call that
/// tool results had shown and nothing else had.
pub(super) fn by_turn(items: &[Value]) -> BTreeMap<usize, BTreeSet<String>> {
    let (mut candidates, mut turn) = (BTreeMap::new(), 0);
    for (at, item) in items.iter().enumerate() {
        if !item::is_from_model(item) {
            turn = at + 1;
        }
        for call in item::calls(item) {
            // After its first use, a quote has also been shown by the call that used it.
            for quote in quotable(&item::text(call)) {
                candidates.entry(quote.to_owned()).or_insert((at, turn));
            }
        }
    }
    let searcher =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(candidates.keys());
    let Ok(searcher) = searcher else { return BTreeMap::new() };
    // The first item that shows each candidate: a result, and anything else.
    let mut shown = vec![[usize::MAX; 2]; candidates.len()];
    for (at, item) in items.iter().enumerate() {
        let side = usize::from(!item::holds_result(item));
        for found in searcher.find_overlapping_iter(&item::text(item)) {
            let first = &mut shown[found.pattern()][side];
            *first = at.min(*first);
        }
    }
    let mut quotes = BTreeMap::<_, BTreeSet<_>>::new();
    for ((quote, (used, turn)), [in_result, elsewhere]) in candidates.into_iter().zip(shown) {
        if in_result < used && elsewhere >= used {
            quotes.entry(turn).or_default().insert(quote);
        }
    }
    quotes
}

/// Whole lines, as an edit or a patch repeats them, and paths and identifiers.
fn quotable(call: &str) -> impl Iterator<Item = &str> {
    let lines = (call.lines().map(|line| line.strip_prefix(['+', '-']).unwrap_or(line).trim()))
        .filter(|line| (12..=400).contains(&line.chars().count()));
    let names =
        (call.split(|c| !is_word(c) && !"./-".contains(c)).map(|name| name.trim_matches(|c| !is_word(c))))
            .filter(|name| (8..=400).contains(&name.chars().count()) && is_unguessable(name));
    lines.chain(names)
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether a name is more than a word of the language.
fn is_unguessable(name: &str) -> bool {
    name.contains(['_', '.', '/'])
        || name.as_bytes().windows(2).any(|pair| {
            matches!(
                pair,
                [b'a'..=b'z', b'A'..=b'Z']
                    | [b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9']
                    | [b'0'..=b'9', b'a'..=b'z' | b'A'..=b'Z']
            )
        })
}

/// The distinct words of four letters or more, and numbers of six digits or more.
pub(super) fn words<'a>(texts: impl Iterator<Item = &'a str>) -> HashSet<String> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\x1b|\\u001b)\[[0-9;?]*[[:alpha:]]").expect("a valid pattern"));
    let mut words = HashSet::default();
    for text in texts {
        // JSON inside a string still has its escapes.
        let plain = COLOUR.replace_all(text, "").replace("\\n", " ").replace("\\t", " ").replace("\\r", " ");
        for run in plain.split(|c| !is_word(c)) {
            let (number, word) = run.split_at(run.find(|c: char| !c.is_ascii_digit()).unwrap_or(run.len()));
            for (found, least) in [(number, 6), (word, 4)] {
                if found.chars().count() >= least && !words.contains(found) {
                    words.insert(found.to_owned());
                }
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_a_result_alone_had_shown_counts() {
        let items = [
            json!({"role": "user", "content": "look at src/known.rs"}),
            json!({"role": "tool", "content": "src/known.rs src/found.rs ordinary\n    let total = a + b;"}),
            json!({"role": "assistant", "content": [{"type": "tool_use", "input": {
                "paths": "src/known.rs src/found.rs src/invented.rs ordinary",
                "patch": "-    let total = a + b;",
            }}]}),
        ];
        let expected = BTreeSet::from(["let total = a + b;".into(), "src/found.rs".into()]);
        assert_eq!(by_turn(&items), BTreeMap::from([(2, expected)]));
    }
}
