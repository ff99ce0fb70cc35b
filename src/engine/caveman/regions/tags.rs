//! `<tag>…</tag>`, in which agents put files, output and reminders.

use std::cell::OnceCell;

use hashbrown::HashMap;

pub(super) struct Tags<'a> {
    text: &'a str,
    /// Where each name last closes, so that no search is made in vain.
    last_closers: OnceCell<HashMap<&'a str, usize>>,
}

fn name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | ':'));
    &text[..end.unwrap_or(text.len())]
}

impl<'a> Tags<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, last_closers: OnceCell::new() }
    }

    /// The end of the element that opens at `start`, if it closes.
    pub(super) fn element_end(&self, start: usize) -> Option<usize> {
        let text = self.text;
        let opened = Some(name(&text[start + 1..])).filter(|name| !name.is_empty())?;
        let closers = self
            .last_closers
            .get_or_init(|| text.match_indices("</").map(|(at, _)| (name(&text[at + 2..]), at)).collect());
        let last = *closers.get(opened).filter(|&&last| last > start)?;
        let mut depth = 0;
        let closer =
            memchr::memchr_iter(b'<', &text.as_bytes()[start..last]).map(|at| start + at).find(|at| {
                let closing = text[at + 1..].strip_prefix('/');
                if name(closing.unwrap_or(&text[at + 1..])) == opened {
                    depth += if closing.is_some() { -1 } else { 1 };
                }
                depth == 0
            });
        let end = closer.unwrap_or(last) + 2 + opened.len();
        Some(end + usize::from(text[end..].starts_with('>')))
    }
}
