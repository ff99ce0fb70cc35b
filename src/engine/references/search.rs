//! Finds the best earlier run for the lines at hand, and words the reference to it.

use super::index::NONE;
use super::lines::Line;
use super::run::Run;
use super::{Cut, Linker, MIN_SAVED, Source, describe};
use crate::block::Block;
use crate::count_tokens;
use crate::engine::{fence, marker};

/// How many earlier occurrences of a line are tried as the start of a run.
const CANDIDATES: usize = 8;
/// Shorter runs cannot pay for a marker.
const MIN_BYTES: usize = 64;
/// Text that a model edits from should not be broken up for a line or two.
const MIN_SAVED_IN_EXACT_TEXT: usize = 8;

/// How a marker says which lines it means.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// By their numbers in the source.
    Numbered,
    /// As all of the source.
    Whole,
    /// As what follows the run's first line, which stays.
    Anchored,
}

#[derive(Clone, Copy)]
struct Match {
    entry: usize,
    run: Run,
    form: Form,
}

impl Match {
    fn replaced(&self) -> usize {
        self.run.length - usize::from(self.form == Form::Anchored)
    }
}

impl Linker {
    /// The best reference that starts at the first of `lines`, and how many lines it covers.
    /// `earlier` holds the block's references so far.
    pub(super) fn best_cut<'a>(
        &self,
        lines: &[(Line, u32)],
        at_start: bool,
        earlier: &[Cut],
        blocks: &impl Fn(usize) -> &'a Block,
    ) -> Option<(Cut, usize)> {
        let own = self.sources.last()?;
        let block = blocks(own.block);
        let mut later = None;
        let visible = |entry: &usize| self.index.entries[*entry].source as usize >= self.horizon;
        let candidates = self.index.occurrences(lines[0].1).take(CANDIDATES).take_while(visible);
        let matches =
            candidates.filter_map(|entry| self.match_at(entry, later.replace(entry), lines, at_start, block));
        // Of equally long runs, the first is the latest.
        let found = matches.min_by_key(|found| std::cmp::Reverse(found.replaced()))?;
        let Match { entry, run, form } = found;
        let span =
            lines[run.length - found.replaced()].0.start as usize..lines[run.length - 1].0.text.end as usize;
        if span.len() < MIN_BYTES {
            return None;
        }
        let (source, first) = (self.source_of(entry), lines[0].0.margin);
        let named_last =
            earlier.last().is_some_and(|cut| cut.lender == source.block) && source.block != own.block;
        let name = if named_last { "that call".to_owned() } else { source.name(own, blocks(source.block)) };
        let marker = match form {
            Form::Numbered => run.numbered_marker(first, self.index.entries[entry].margin, &name),
            Form::Whole => format!("[all {} {} same as in {name}]", run.length, marker::lines(run.length)),
            Form::Anchored => run.anchored_marker(first, &name),
        };
        let least = if block.is_exact() { MIN_SAVED_IN_EXACT_TEXT } else { MIN_SAVED };
        let saved = count_tokens(&block.whole()[span.clone()]).saturating_sub(count_tokens(&marker));
        (saved >= least).then_some((Cut { span, marker, saved, lender: source.block }, run.length))
    }

    fn source_of(&self, entry: usize) -> &Source {
        &self.sources[self.index.entries[entry].source as usize]
    }

    /// The run from `entry` on, if a marker can point at it beyond doubt. `later` is the next
    /// occurrence of the same line.
    fn match_at(
        &self,
        entry: usize,
        later: Option<usize>,
        lines: &[(Line, u32)],
        at_start: bool,
        block: &Block,
    ) -> Option<Match> {
        let (entries, source, own) = (&self.index.entries, self.source_of(entry), self.sources.last()?);
        let continues =
            lines.get(1).zip(entries.get(entry + 1)).is_some_and(|((_, text), next)| next.text == *text);
        let opens =
            at_start && entry == source.first_entry && source.lines == lines.len() && !source.is_input;
        let within = source.is_of_same_text(own);
        if !continues && !opens || source.position > own.position || within && !own.folds {
            return None;
        }
        let alone = !within
            && !source.has_siblings
            && !self.sources[entries[entry].source as usize + 1].is_of_same_text(source);
        let previous = Some(entries[entry].previous)
            .filter(|&previous| previous != NONE)
            .map(|previous| previous as usize);
        let unique = ![later, previous]
            .into_iter()
            .flatten()
            .any(|other| self.source_of(other).is_of_same_text(source));
        let text = &block.whole()[lines[0].0.span()];
        let anchors = unique && is_telling(text.trim());
        let (whole, numbered) =
            (opens && alone, alone && source.numbers_ascend && entries[entry].margin.number > 0);
        // Measuring only what can be used keeps the search linear.
        let run = (anchors || whole || numbered)
            .then(|| Run::measure(lines, &entries[entry..], !anchors && !whole))?;
        let forms = [
            (Form::Numbered, numbered && run.is_numbered() && run.length > 1),
            (Form::Whole, whole && run.length == lines.len() && run.is_verbatim()),
            (Form::Anchored, anchors && run.length > 1),
        ];
        forms.into_iter().find(|(_, fits)| *fits).map(|(form, _)| Match { entry, run, form })
    }
}

/// Whether a reader would take the line for a place in a text, and not for a marker or a fence.
fn is_telling(line: &str) -> bool {
    line.len() >= 4 && !(line.starts_with('[') && line.ends_with(']')) && fence::opener(line).is_none()
}

impl Source {
    /// The count of calls is what identifies the source; the words help to find it.
    fn name(&self, from: &Self, block: &Block) -> String {
        let call = block.call().map(describe).unwrap_or_default();
        let replaces = self.is_input && block.call().is_some_and(|call| call.replaces);
        let (yours, input) = match replaces {
            true => ("new text of your ", "this call's new text"),
            false => (if self.is_input { "your " } else { "" }, "this call's input"),
        };
        match from.position - self.position {
            0 if self.is_input => input.to_owned(),
            0 => "this output, above".to_owned(),
            1 => format!("{yours}{call}, 1 call back"),
            back => format!("{yours}{call}, {back} calls back"),
        }
    }
}
