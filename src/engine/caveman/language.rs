//! Which language a text is in, from its script and its commonest words.

use std::sync::LazyLock;

use hashbrown::HashMap;

use super::script::{fold, words};

/// A longer sample changes little, and styles detect on every request.
const SAMPLE_WORDS: usize = 96;

/// A line for each language: its tag, then words that its neighbours do not use.
const HINTS: &str = include_str!("../../../filters/languages/hints.txt");

static LANGUAGE_OF_WORD: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = HINTS.lines().filter_map(|line| line.split_once(": "));
    lines.flat_map(|(language, hints)| hints.split(' ').map(move |hint| (hint, language))).collect()
});

/// The language of some pieces of prose, or `None` if nothing in them tells.
pub(super) fn detect<'a>(prose: impl IntoIterator<Item = &'a str>) -> Option<&'static str> {
    let mut scores: Vec<(&str, usize)> = Vec::new();
    let mut folded = String::new();
    let mut has_kana = false;
    for (_, word) in prose.into_iter().flat_map(words).take(SAMPLE_WORDS) {
        folded.clear();
        folded.extend(word.chars().take(16).map(fold));
        // Only some words are hints, while every character of a script counts.
        let (language, weight) = match (LANGUAGE_OF_WORD.get(folded.as_str()), folded.chars().next()) {
            (Some(&language), _) => (language, 3),
            (_, Some(c @ ('\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'))) => {
                has_kana |= c <= '\u{30ff}';
                ("zh", 1)
            }
            (_, Some('\u{400}'..='\u{4ff}')) => ("ru", 1),
            _ => continue,
        };
        match scores.iter_mut().find(|(other, _)| *other == language) {
            Some((_, score)) => *score += weight,
            None => scores.push((language, weight)),
        }
    }
    let (best, _) = scores.into_iter().rev().max_by_key(|&(_, score)| score)?;
    Some(if best == "zh" && has_kana { "ja" } else { best })
}

/// Whether two tags name one language, whatever their case and region: `pt` and `pt-BR` do.
pub(in crate::engine) fn same_language(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|tag| tag.split(['-', '_']).next().unwrap_or(tag));
    one.eq_ignore_ascii_case(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_hints_at_two_languages() {
        let count: usize = HINTS.lines().map(|line| line.split(' ').count() - 1).sum();
        assert_eq!(LANGUAGE_OF_WORD.len(), count);
    }
}
