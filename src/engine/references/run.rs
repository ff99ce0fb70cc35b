//! How far two stretches of lines agree, and the marker that says so.

use std::fmt::Write;

use super::index::Entry;
use super::lines::{Line, Margin};
use crate::engine::marker;

/// Lines of a new block that repeat earlier ones. Each flag holds for all of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub(super) length: usize,
    same_numbers: bool,
    /// Ours count up by one.
    counts_up: bool,
    /// The earlier ones count up by one.
    source_counts_up: bool,
    unnumbered: bool,
    same_signs: bool,
    one_sign: bool,
}

impl Run {
    /// The longest run at the start of both whose numbers and signs a marker can state.
    pub(super) fn measure(lines: &[(Line, u32)], earlier: &[Entry], numbered_only: bool) -> Self {
        let mut run = Self {
            length: 0,
            same_numbers: true,
            counts_up: true,
            source_counts_up: true,
            unnumbered: true,
            same_signs: true,
            one_sign: true,
        };
        let (first, source_first) = (lines[0].0.margin, earlier[0].margin);
        // A heading is replaced only with all its lines, or the others would be misread.
        let (mut complete, mut governed) = (run, 0_u32);
        for ((line, text), entry) in lines.iter().zip(earlier) {
            if *text != entry.text || line.margin.paths != entry.margin.paths {
                break;
            }
            let (ours, theirs) = (line.margin, entry.margin);
            let follows = |margin: Margin, first: Margin| {
                first.number > 0 && margin.number == first.number + run.length as u32
            };
            let source_is_even = (theirs.number == 0) == (source_first.number == 0);
            let longer = Self {
                length: run.length + 1,
                same_numbers: run.same_numbers
                    && (ours.number, ours.separator) == (theirs.number, theirs.separator),
                counts_up: run.counts_up
                    && follows(ours, first)
                    && source_is_even
                    && (ours.separator == first.separator || ours.separator == theirs.separator),
                source_counts_up: run.source_counts_up && follows(theirs, source_first),
                unnumbered: run.unnumbered && ours.number == 0 && source_is_even,
                same_signs: run.same_signs && ours.sign == theirs.sign,
                one_sign: run.one_sign && ours.sign == first.sign,
            };
            if !(longer.same_numbers || longer.counts_up || longer.unnumbered)
                || !(longer.same_signs || longer.one_sign)
            {
                break;
            }
            if numbered_only && !longer.is_numbered() {
                break;
            }
            (run, governed) = (longer, governed.saturating_sub(1).max(line.governs));
            if governed == 0 {
                complete = run;
            }
        }
        complete
    }

    /// Whether line numbers alone can say which lines are meant.
    pub(super) fn is_numbered(self) -> bool {
        self.source_counts_up && (self.counts_up || self.unnumbered && self.one_sign)
    }

    pub(super) fn is_verbatim(self) -> bool {
        self.same_numbers && self.same_signs
    }

    /// Stands for the whole run, by number.
    pub(super) fn numbered_marker(self, first: Margin, source_first: Margin, source: &str) -> String {
        let range =
            |margin: Margin| format!("{}-{}", margin.number, margin.number as usize + self.length - 1);
        match first.number {
            0 => format!(
                "[{} lines same as {} in {source}{}]",
                self.length,
                range(source_first),
                self.signs(first)
            ),
            number if number == source_first.number => {
                format!("[lines {} same as in {source}]", range(first))
            }
            _ => format!("[lines {} same as {} in {source}]", range(first), range(source_first)),
        }
    }

    /// Stands for the run after its first line, which stays to show where in the source it is.
    pub(super) fn anchored_marker(self, first: Margin, source: &str) -> String {
        let count = self.length - 1;
        let mut text = format!("[next {count} {}", marker::lines(count));
        if self.counts_up {
            _ = write!(text, " (here {}-{})", first.number + 1, first.number as usize + count);
        }
        _ = write!(text, " same as in {source}{}]", self.signs(first));
        text
    }

    fn signs(self, first: Margin) -> &'static str {
        match first.sign {
            _ if self.same_signs => "",
            b'+' => ", all added",
            b'-' => ", all removed",
            b' ' => ", all context",
            _ => ", without diff signs",
        }
    }
}
