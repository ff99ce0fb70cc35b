//! A trie of phrases, matched without regard to case from the start of a word.
//!
//! A whole pack costs one short walk for each word, and builds far faster than its regexes would.

use hashbrown::HashMap;

use super::script::{fold, joins};

#[derive(Debug)]
pub(super) struct Phrases<T> {
    edges: HashMap<(u32, char), u32>,
    /// For each node, the values of the phrases that end there.
    values: Vec<Vec<T>>,
}

impl<T> Default for Phrases<T> {
    fn default() -> Self {
        Self { edges: HashMap::new(), values: vec![Vec::new()] }
    }
}

impl<T: Clone> Phrases<T> {
    /// Adds each phrase that `pattern` spells: `(a|b)` is one of its parts, `[a|b]` one or none.
    pub(super) fn insert(&mut self, pattern: &str, value: &T) {
        self.extend(0, false, pattern, value);
    }

    /// `spaced` is a space that is owed, so that an absent part leaves no double or outer space.
    fn extend(&mut self, mut node: u32, mut spaced: bool, pattern: &str, value: &T) {
        let (literal, group) = pattern.split_at(pattern.find(['(', '[']).unwrap_or(pattern.len()));
        self.spell(&mut node, &mut spaced, literal);
        let Some((parts, rest)) = group.split_once([')', ']']) else {
            return self.values[node as usize].push(value.clone());
        };
        for part in parts[1..].split('|').chain(parts.starts_with('[').then_some("")) {
            let (mut node, mut spaced) = (node, spaced);
            self.spell(&mut node, &mut spaced, part);
            self.extend(node, spaced, rest, value);
        }
    }

    fn spell(&mut self, node: &mut u32, spaced: &mut bool, literal: &str) {
        for c in literal.chars() {
            if c == ' ' {
                *spaced = *node != 0;
                continue;
            }
            for c in std::mem::take(spaced).then_some(' ').into_iter().chain([fold(c)]) {
                *node = *self.edges.entry((*node, c)).or_insert_with(|| {
                    self.values.push(Vec::new());
                    self.values.len() as u32 - 1
                });
            }
        }
    }

    #[cfg(test)]
    pub(super) fn nodes(&self) -> usize {
        self.values.len()
    }

    /// The phrases that `text` starts with, as length and value, the shortest first.
    pub(super) fn prefixes<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, &'a T)> {
        text.char_indices()
            .scan(0, |node, (at, c)| {
                *node = *self.edges.get(&(*node, fold(c)))?;
                Some((at + c.len_utf8(), c, *node))
            })
            .filter(|&(end, last, _)| {
                matches!(last, '\'' | '’') || !joins(last) || !text[end..].starts_with(joins)
            })
            .flat_map(|(end, _, node)| self.values[node as usize].iter().map(move |value| (end, value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_expand_and_only_whole_words_match() {
        let mut phrases = Phrases::default();
        phrases.insert("[so] i (think|don't think) [that]", &());
        let lengths = |text| phrases.prefixes(text).map(|(length, ())| length).collect::<Vec<_>>();
        assert_eq!(lengths("I think that it works"), [7, 12]);
        assert_eq!(lengths("So I think that's it"), [10]);
        assert_eq!(lengths("I don’t think"), [15]);
        assert_eq!(lengths("I thinker"), [0; 0]);
    }
}
