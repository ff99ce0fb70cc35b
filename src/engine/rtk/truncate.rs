//! Cuts output down to a budget, keeping what a reader would look for.

use super::likeness::{self, Likeness};
use crate::engine::marker;
use crate::engine::{alarm, lines};

/// Over the budget of characters, a line longer than `LONG_LINE` is cut in pieces of about `PIECE` bytes.
const LONG_LINE: usize = 1000;
const PIECE: usize = 200;
const MAX_LINES_ABOVE_JSON: usize = 8;

/// How much of an output may stay. Errors, warnings and their traces stay beyond it.
#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct Budget {
    pub(in crate::engine) lines: usize,
    pub(in crate::engine) chars: usize,
    /// The lines kept at the start and at the end.
    pub(in crate::engine) head: usize,
    pub(in crate::engine) tail: usize,
    /// Whether lines unlike the others may go too.
    pub(in crate::engine) strict: bool,
}

impl Budget {
    pub(in crate::engine) fn is_exceeded_by(&self, text: &str) -> bool {
        self.has_too_many_chars(text) || lines::split(text).nth(self.lines).is_some()
    }

    fn has_too_many_chars(&self, text: &str) -> bool {
        text.len() > self.chars && text.chars().count() > self.chars
    }
}

/// Keeps the head, the tail, trouble with its context, priority lines and odd lines. Each gap gets a count.
pub(in crate::engine) fn truncate(
    text: &str,
    budget: Budget,
    is_priority: impl Fn(&str) -> bool,
) -> Option<String> {
    // Part of a JSON document is not one, and hides what is missing.
    if !budget.is_exceeded_by(text) || is_json(text) {
        return None;
    }
    let splits = budget.has_too_many_chars(text);
    let units: Vec<&str> = lines::split(text).flat_map(|line| pieces(line, splits)).collect();
    let alarms = alarm::with_traces(&units, |line| alarm::tells_of_failure(line) || alarm::warns(line));
    let mut kept: Vec<bool> = (0..units.len())
        .map(|at| {
            let near = &alarms[at.saturating_sub(1)..units.len().min(at + 2)];
            let is_repeated = units.get(at + 1).is_some_and(|next| next.starts_with("[line repeated "));
            near.contains(&true)
                || is_repeated
                || alarm::is_finding(units[at])
                || lines::is_marker(units[at])
                || is_priority(lines::bare(units[at]))
        })
        .collect();
    let own = (0..units.len()).filter(|&at| !lines::is_marker(units[at]));
    let end = |lines| Room { lines, chars: budget.chars / 3 };
    end(budget.head).fill(own.clone(), &units, &mut kept);
    end(budget.tail).fill(own.rev(), &units, &mut kept);
    keep_odd_lines(&units, &mut kept, budget);
    Some(join(&units, &kept)).filter(|out| out.len() < text.len()).map(|out| lines::end_like(out, text))
}

/// Whether most of the text is one JSON value, perhaps under a few lines about it.
fn is_json(text: &str) -> bool {
    let mut start = 0;
    lines::split(text).take(MAX_LINES_ABOVE_JSON + 1).any(|line| {
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<serde::de::IgnoredAny>();
        start += line.len();
        line.trim_start().starts_with(['{', '['])
            && values.next().is_some_and(|value| value.is_ok())
            && 2 * values.byte_offset() > text.len()
    })
}

fn pieces(line: &str, splits: bool) -> impl Iterator<Item = &str> {
    let size = if splits && line.len() > LONG_LINE { PIECE } else { usize::MAX / 2 };
    let mut rest = line;
    std::iter::from_fn(move || {
        let mut end = rest.len();
        if end > 2 * size {
            end = rest.floor_char_boundary(size);
            end = rest[..end].rfind(' ').filter(|at| *at > size / 2).map_or(end, |at| at + 1);
        }
        let piece;
        (piece, rest) = rest.split_at(end);
        (!piece.is_empty()).then_some(piece)
    })
}

struct Room {
    lines: usize,
    chars: usize,
}

impl Room {
    /// Keeps units in the given order until the room is used up.
    fn fill(mut self, order: impl Iterator<Item = usize>, units: &[&str], kept: &mut [bool]) {
        for at in order.take(self.lines) {
            if self.chars == 0 {
                break;
            }
            kept[at] = true;
            self.chars = self.chars.saturating_sub(units[at].chars().count());
        }
    }
}

fn keep_odd_lines(units: &[&str], kept: &mut [bool], budget: Budget) {
    let likeness = likeness::of(units);
    let mut odd: Vec<usize> =
        (0..units.len()).filter(|&at| !kept[at] && likeness[at] != Likeness::Alike).collect();
    let alike = likeness.iter().filter(|likeness| **likeness == Likeness::Alike).count();
    // A few odd lines among many alike are the news, whatever the budget.
    if !budget.strict || odd.len() * 10 <= alike {
        return odd.into_iter().for_each(|at| kept[at] = true);
    }
    let held = || units.iter().zip(&*kept).filter(|(_, kept)| **kept).map(|(unit, _)| unit);
    let room = Room {
        lines: budget.lines.saturating_sub(held().count()),
        chars: budget.chars.saturating_sub(held().map(|unit| unit.chars().count()).sum()),
    };
    odd.sort_by_key(|&at| (likeness[at] != Likeness::Outlier, at.min(units.len() - at)));
    room.fill(odd.into_iter(), units, kept);
}

fn join(units: &[&str], kept: &[bool]) -> String {
    let (mut out, mut at) = (String::new(), 0);
    for run in kept.chunk_by(|a, b| a == b) {
        let stretch = &units[at..at + run.len()];
        at += run.len();
        let ends_line = stretch[stretch.len() - 1].ends_with('\n');
        let whole_lines = (out.is_empty() || out.ends_with('\n')) && (ends_line || at == units.len());
        let marker = (!run[0]).then(|| match whole_lines {
            true => marker::omitted(
                stretch.iter().filter(|unit| unit.ends_with('\n')).count() + usize::from(!ends_line),
                "",
            ),
            false => lines::characters_omitted(stretch.iter().map(|unit| unit.chars().count()).sum()),
        });
        // A gap that saves next to nothing is not worth the doubt it leaves.
        match marker.filter(|marker| 2 * marker.len() < stretch.iter().map(|unit| unit.len()).sum::<usize>())
        {
            Some(marker) => out.extend([&*marker, if ends_line { "\n" } else { "" }]),
            None => out.extend(stretch.iter().copied()),
        }
    }
    out
}
