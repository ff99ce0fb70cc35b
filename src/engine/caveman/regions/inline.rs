//! Regions inside a line of prose: spans between delimiters, and words that are not plain.

use super::super::script::is_unspaced;
use super::{Protected, Scanner};

const OPENERS: [char; 13] = ['`', '"', '“', '„', '«', '‘', '「', '『', '《', '{', '[', '<', '\''];

fn is_punctuation(c: char) -> bool {
    matches!(c, '.' | ',' | ';' | ':' | '!' | '?' | ')' | '…' | '\'' | '’')
}

fn separates(c: char) -> bool {
    c.is_whitespace() || matches!(c, '—' | '–' | '¿' | '¡') || is_unspaced(c)
}

/// What kind of name a word is, unless it is a plain one.
pub(in crate::engine::caveman) fn classify(word: &str) -> Option<Protected> {
    let mut inner = word.chars().skip(1);
    let is_plain = word.starts_with(char::is_alphabetic)
        && inner.all(|c| matches!(c, '\'' | '’' | '-') || (c.is_alphabetic() && !c.is_uppercase()));
    if is_plain || matches!(word, "" | "-" | "*") {
        return None;
    }
    let numeric = word.trim_start_matches(['v', 'V']).starts_with(|c: char| c.is_ascii_digit());
    Some(match word {
        _ if word.contains("://") || word.starts_with("www.") => Protected::Url,
        _ if word.contains(['/', '\\']) => Protected::Path,
        _ if numeric && word.contains('.') => Protected::Version,
        _ if numeric => Protected::Number,
        _ if word.contains(char::is_uppercase) && !word.contains(char::is_lowercase) => Protected::Constant,
        _ => Protected::Identifier,
    })
}

/// The length of a bracketed span, whose strings may hold brackets of their own.
fn balanced(span: &str) -> Option<usize> {
    let (mut depth, mut quoted, mut escaped) = (0, false, false);
    let last = span.bytes().position(|byte| {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            b'(' | b'[' | b'{' if !quoted => depth += 1,
            b')' | b']' | b'}' if !quoted => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    last.map(|last| last + 1)
}

/// The length of a span through the first of `closers` that is neither escaped nor an apostrophe.
fn quoted(span: &str, closers: &[char]) -> Option<usize> {
    let closes = |&(at, closer): &(usize, &str)| {
        let apostrophe = matches!(closer, "'" | "’")
            && span[at + closer.len()..].starts_with(|c: char| c.is_alphabetic() && !is_unspaced(c));
        at > 0 && !apostrophe && !span[..at].ends_with('\\')
    };
    span.match_indices(closers).find(closes).map(|(at, closer)| at + closer.len())
}

fn code_span(span: &str) -> Option<usize> {
    let run = |at: usize| span[at..].bytes().take_while(|&byte| byte == b'`').count();
    let opener = run(0);
    let mut at = opener;
    loop {
        at += span[at..].find('`')?;
        let closer = run(at);
        at += closer;
        if closer == opener {
            return Some(at);
        }
    }
}

/// As Pandoc reads it: no space inside either dollar, and no digit after the second.
fn formula(span: &str) -> Option<usize> {
    let body = span.strip_prefix("$$").unwrap_or(&span[1..]);
    let dollars = span.len() - body.len();
    let (inner, after) = body.split_once('$')?;
    let is_tight = inner.trim().len() == inner.len() && !after.starts_with(|c: char| c.is_ascii_digit());
    (if dollars == 2 { after.starts_with('$') } else { is_tight }).then_some(inner.len() + 2 * dollars)
}

impl Scanner<'_> {
    /// Takes one word, span or separator from `at`, and returns its end.
    pub(super) fn inline(&mut self, at: usize) -> usize {
        let rest = &self.text[at..];
        let Some(first) = rest.chars().next() else { return at };
        let may_open = OPENERS.contains(&first) || matches!(first, '$' | '\\');
        if let Some((end, kind)) = may_open.then(|| self.span(at, first)).flatten() {
            return self.protect(at..end, kind);
        }
        if self.follows_colon(at, first) {
            let end = self.paragraph_end(at);
            return self.protect(at..end, Protected::Quotation);
        }
        if separates(first) || first == '(' {
            return at + first.len_utf8();
        }
        let mut is_path = false;
        let ends_word = |&(offset, c): &(usize, char)| {
            is_path |= matches!(c, '/' | '\\');
            let opens = || c == '(' || (c != '\'' && OPENERS.contains(&c));
            offset > 0
                && !c.is_ascii_alphanumeric()
                && (opens() || separates(c) && !(is_path && c.is_alphabetic()))
        };
        let length = rest.char_indices().find(ends_word).map_or(rest.len(), |(offset, _)| offset);
        if rest[length..].starts_with('(') {
            let limit = self.paragraph_end(at);
            let end = balanced(&self.text[at + length..limit]).map_or(limit, |call| at + length + call);
            return self.protect(at..end, Protected::Identifier);
        }
        let word = rest[..length].trim_end_matches(is_punctuation);
        if let Some(kind) = classify(word) {
            self.protect(at..at + word.len(), kind);
        }
        at + length
    }

    /// What follows a colon is mostly wording to use: a title, a list of labels or a message to send.
    fn follows_colon(&self, at: usize, first: char) -> bool {
        let (before, rest) = self.text.split_at(at);
        let is_writer = ["I ", "I'", "I’", "we ", "my ", "our "].iter().any(|start| rest.starts_with(start));
        first.is_alphabetic() && (before.ends_with(": ") || before.ends_with('：')) && !is_writer
    }

    fn span(&mut self, at: usize, opener: char) -> Option<(usize, Protected)> {
        if opener == '<' {
            return Some((self.tags.element_end(at)?, Protected::Pasted));
        }
        let limit = self.paragraph_end(at);
        let span = &self.text[at..limit];
        let (length, kind) = match opener {
            '`' => (code_span(span), Protected::Code),
            '$' => (Some(formula(span)?), Protected::Math),
            '\\' => {
                let closer = [("\\(", "\\)"), ("\\[", "\\]")].iter().find(|pair| span.starts_with(pair.0))?.1;
                (span.find(closer).map(|at| at + 2), Protected::Math)
            }
            '{' | '[' => match balanced(span) {
                Some(label) if opener == '[' && span[label..].starts_with('(') => {
                    (balanced(&span[label..]).map(|target| label + target), Protected::Url)
                }
                length => (length, Protected::Json),
            },
            '“' | '„' => (quoted(span, &['”', '“', '"']), Protected::Quotation),
            '«' => (quoted(span, &['»']), Protected::Quotation),
            '‘' => (quoted(span, &['’']), Protected::Quotation),
            '「' => (quoted(span, &['」']), Protected::Quotation),
            '『' => (quoted(span, &['』']), Protected::Quotation),
            '《' => (quoted(span, &['》']), Protected::Quotation),
            // A possessive after a span, as in `main`'s.
            '\'' if self.found.last().is_some_and(|(before, _)| before.end == at) => return None,
            _ => (quoted(span, &[opener]), Protected::Quotation),
        };
        Some((length.map_or(limit, |length| at + length), kind))
    }
}
