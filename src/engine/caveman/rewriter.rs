//! Copies a text from left to right with cuts, and tidies the spaces and punctuation around each.
//!
//! Nothing away from a cut changes, and no word is recapitalised, since it may be a program's name.

use std::ops::Range;

use super::script::joins;

const STOPS: [char; 6] = ['.', '!', '?', '。', '！', '？'];
const COMMAS: [char; 3] = [',', '，', '、'];
const PAUSES: [char; 7] = [':', ';', '：', '；', '—', '–', ')'];

/// Whether nothing more of the sentence comes in `rest`.
pub(super) fn ends_sentence(rest: &str) -> bool {
    let rest = rest.strip_prefix(' ').unwrap_or(rest);
    let after_stop = rest.strip_prefix(STOPS);
    // The dot of `.gitignore` ends nothing.
    rest.is_empty()
        || after_stop
            .is_some_and(|after| !rest.starts_with('.') || !after.starts_with(|c| joins(c) || c == '/'))
        || rest
            .strip_prefix('\r')
            .unwrap_or(rest)
            .strip_prefix('\n')
            .is_some_and(|next| !next.starts_with(char::is_lowercase))
}

/// Whether nothing more of the clause comes in `rest`.
pub(super) fn ends_clause(rest: &str) -> bool {
    ends_sentence(rest) || rest.starts_with(COMMAS) || rest.starts_with(PAUSES)
}

pub(in crate::engine) struct Rewriter<'a> {
    text: &'a str,
    out: String,
    copied: usize,
}

impl<'a> Rewriter<'a> {
    pub(in crate::engine) fn new(text: &'a str) -> Self {
        Self { text, out: String::with_capacity(text.len()), copied: 0 }
    }

    /// Copies the text up to `at`. False if a cut has already taken it.
    pub(in crate::engine) fn advance(&mut self, at: usize) -> bool {
        let Some(skipped) = self.text.get(self.copied..at) else { return false };
        self.out.push_str(skipped);
        self.copied = at;
        true
    }

    /// The last of the new text, without final spaces. It is bounded, to keep each cut's cost fixed.
    fn tail(&self) -> &str {
        self.out[self.out.ceil_char_boundary(self.out.len().saturating_sub(32))..].trim_end_matches(' ')
    }

    /// The word just before, with no punctuation between.
    pub(super) fn last_word(&self) -> &str {
        let tail = self.tail().trim_end();
        &tail[tail.trim_end_matches(joins).len()..]
    }

    fn starts_sentence(&self) -> bool {
        let tail = self.tail();
        match tail.strip_suffix('\n') {
            // A line that was only wrapped ends in the middle of its sentence.
            Some(line) => !line.trim_end_matches('\r').ends_with(char::is_lowercase),
            None => {
                let marker = tail.rsplit('\n').next().unwrap_or(tail).trim_start_matches([' ', '\u{feff}']);
                matches!(marker, "" | "-" | "*") || tail.ends_with(STOPS) || tail.ends_with(['¿', '¡'])
            }
        }
    }

    pub(super) fn starts_clause(&self) -> bool {
        self.starts_sentence()
            || self.tail().ends_with(COMMAS)
            || self.tail().ends_with([':', ';', '(', '—', '–'])
    }

    /// Puts `replacement` in place of `range`, which starts where the copy has reached. Tidying
    /// stays before `limit`.
    pub(in crate::engine) fn cut(&mut self, range: Range<usize>, replacement: &str, limit: usize) {
        self.copied = range.end;
        if replacement.is_empty() {
            return self.close_gap(limit);
        }
        let mut letters = replacement.chars();
        if self.text[range].starts_with(char::is_uppercase) && self.starts_sentence() {
            self.out.extend(letters.next().into_iter().flat_map(char::to_uppercase));
        }
        self.out.push_str(letters.as_str());
    }

    fn close_gap(&mut self, limit: usize) {
        let (text, opens) = (self.text, self.starts_sentence());
        let skip = |at: usize, what: &[char]| limit - text[at..limit].trim_start_matches(what).len();
        let mut at = self.copied;
        if self.starts_clause() {
            at = skip(at, &COMMAS);
        }
        if opens && ends_sentence(&text[at..]) {
            at = skip(skip(at, &[' ']), &STOPS);
            self.trim(&['¿', '¡']);
        } else if opens {
            at = skip(at, &[':', ';', '：']);
        }
        let next = skip(at, &[' ']);
        if next == text.len() || text[next..].starts_with(['\r', '\n']) {
            at = next;
            self.trim(&[' ']);
            if self.out.is_empty() || self.out.ends_with("\n\n") || self.out.ends_with("\n\r\n") {
                at = skip(at, &['\r', '\n']);
            } else if self.out.ends_with('\n') {
                at = text[at..limit].find('\n').map_or(at, |newline| at + newline + 1);
            }
            if at == text.len() {
                self.trim(&['\r', '\n']);
            }
        } else if !opens && ends_clause(&text[at..]) {
            self.trim(&[' ']);
            self.trim(&COMMAS);
        } else if !self
            .out
            .ends_with(|c: char| !c.is_whitespace() && !matches!(c, '(' | '¿' | '¡' | '\u{feff}'))
        {
            at = next;
        }
        self.copied = at;
    }

    fn trim(&mut self, what: &[char]) {
        self.out.truncate(self.out.trim_end_matches(what).len());
    }

    /// The new text, if it differs.
    pub(in crate::engine) fn finish(mut self) -> Option<String> {
        self.advance(self.text.len());
        (self.out != self.text).then_some(self.out)
    }
}
