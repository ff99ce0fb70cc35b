//! Splits a block into lines that can be compared whichever tool printed them.

use std::ops::Range;

use crate::engine::gutter::{Gutter, SPARSE_HEADING};

/// What a tool put before a line's own text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Margin {
    /// The line number, or 0.
    pub(super) number: u32,
    /// The first byte after the number, which tells a search hit from its context.
    pub(super) separator: u8,
    /// The sign of a line in a diff, or 0.
    pub(super) sign: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) start: u32,
    /// The line's own text, up to its line feed.
    pub(super) text: Range<u32>,
    pub(super) margin: Margin,
}

pub(super) fn split(whole: &str, span: Range<usize>, gutter: Gutter) -> impl Iterator<Item = Line> {
    let (mut start, end) = (span.start, span.end);
    let unterminated =
        (!whole[span.clone()].is_empty() && !whole[span.clone()].ends_with('\n')).then_some(end);
    let (mut in_hunk, mut previous) = (false, 0);
    let sparse = whole[span.clone()].lines().next().is_some_and(|first| first.ends_with(SPARSE_HEADING));
    memchr::memchr_iter(b'\n', &whole.as_bytes()[span.clone()])
        .map(move |at| span.start + at)
        .chain(unterminated)
        .map(move |end| {
            let line = &whole[start..end];
            let (mut margin, mut length) = (Margin::default(), line.len());
            match line.as_bytes().first() {
                Some(b'\t') if sparse && previous > 0 => {
                    (margin.number, margin.separator, length) = (previous + 1, b'\t', length - 1)
                }
                Some(&sign @ (b'+' | b'-' | b' ')) if in_hunk => (margin.sign, length) = (sign, length - 1),
                _ => {
                    in_hunk = line.starts_with("@@")
                        || line.starts_with("*** Add File")
                        || line.starts_with("*** Update File");
                    if let Some(numbered) = gutter.split(line) {
                        (margin.number, margin.separator, length) =
                            (numbered.number, numbered.separator.as_bytes()[0], numbered.text.len());
                    }
                }
            }
            let found = Line { start: start as u32, text: (end - length) as u32..end as u32, margin };
            (start, previous) = (end + 1, margin.number);
            found
        })
}
