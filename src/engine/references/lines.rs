//! Splits a block into lines that can be compared whichever tool printed them.

use std::ops::{Range, RangeInclusive};

use crate::engine::affixes::lines_under_heading;
use crate::engine::gutter::{Gutter, sparse_numbers};
use crate::scan::line_feeds;

/// What a tool put before a line's own text, and what else tells equal texts apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Margin {
    /// The line number, or 0.
    pub(super) number: u32,
    /// The first byte after the number, which tells a search hit from its context.
    pub(super) separator: u8,
    /// The sign of a line in a diff, or 0.
    pub(super) sign: u8,
    /// What the short names of paths in the line stand for, or 0.
    pub(super) paths: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub(super) start: u32,
    /// The line's own text, up to its line feed.
    pub(super) text: Range<u32>,
    pub(super) margin: Margin,
    /// For a heading, how many of the next lines it speaks of.
    pub(super) governs: u32,
}

impl Line {
    pub(super) fn span(&self) -> Range<usize> {
        self.text.start as usize..self.text.end as usize
    }
}

pub(super) fn split(whole: &str, span: Range<usize>, gutter: Gutter) -> impl Iterator<Item = Line> {
    let (mut start, end) = (span.start, span.end);
    let unterminated =
        (!whole[span.clone()].is_empty() && !whole[span.clone()].ends_with('\n')).then_some(end);
    let (mut in_hunk, mut sparse) = (false, None::<RangeInclusive<u32>>);
    line_feeds(&whole[span.clone()]).map(move |at| span.start + at).chain(unterminated).map(
        #[inline(always)]
        move |end| {
            let line = &whole[start..end];
            let (mut margin, mut length, mut governs) = (Margin::default(), line.len(), 0);
            match (sparse.as_mut().and_then(Iterator::next), line.as_bytes().first()) {
                (Some(number), _) => {
                    (margin.number, margin.separator) = (number, b'\t');
                    length = gutter.split(line).map_or(length, |numbered| numbered.text.len());
                }
                (_, Some(b'[')) => {
                    (in_hunk, sparse) = (false, sparse_numbers(line));
                    governs =
                        sparse.clone().map(Iterator::count).or(lines_under_heading(line)).unwrap_or(0) as u32;
                }
                (_, Some(&sign @ (b'+' | b'-' | b' '))) if in_hunk => {
                    (margin.sign, length) = (sign, length - 1)
                }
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
            let found =
                Line { start: start as u32, text: (end - length) as u32..end as u32, margin, governs };
            start = end + 1;
            found
        },
    )
}
