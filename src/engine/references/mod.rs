//! Replaces runs of lines that the request already holds with a reference to them.
//!
//! References are made last, against the text as it is sent. Only literal lines are indexed, so
//! a reference never leads to another one.

mod echo;
mod index;
mod label;
mod lines;
mod run;

use std::ops::Range;

use echo::Echoes;
use index::Index;
pub(crate) use label::describe;
use lines::Line;
use run::Run;

use super::gutter::Gutter;
use crate::block::{Block, Kind};
use crate::count_tokens;

/// How many earlier occurrences of a line are tried as the start of a run.
const CANDIDATES: usize = 8;
/// Shorter runs cannot pay for a marker.
const MIN_BYTES: usize = 64;
/// What a reference must save, which also covers the error of the token estimate.
const MIN_SAVED: usize = 5;
/// Lines past this many are neither indexed nor replaced. It is several million tokens.
const MAX_LINES: usize = 400_000;

/// A span of a block's text, and the reference that is sent in its place.
#[derive(Clone, Debug)]
pub(crate) struct Cut {
    pub(crate) span: Range<usize>,
    pub(crate) marker: String,
    pub(crate) saved: usize,
    /// The block that it points into.
    pub(crate) lender: usize,
}

/// A call's input, or one part of its output.
struct Source {
    block: usize,
    /// How many calls the request holds before this one.
    position: usize,
    is_input: bool,
    first_entry: usize,
    /// How many lines its body has.
    lines: usize,
    /// Whether each line number stands only once in the call's output.
    numbers_ascend: bool,
    /// Whether the call's output has other parts.
    has_siblings: bool,
}

/// The block to link, and what may be done to it.
pub(crate) struct Target {
    pub(crate) block: usize,
    pub(crate) position: usize,
    pub(crate) may_cut: bool,
}

#[derive(Default)]
pub(crate) struct Linker {
    index: Index,
    sources: Vec<Source>,
    /// Sources before this one are behind a compaction.
    horizon: usize,
    compactions: Vec<(usize, usize)>,
    lines: Vec<(Line, u32)>,
}

impl Linker {
    /// Makes all that came before `block` unavailable.
    pub(crate) fn compact(&mut self, block: usize) {
        self.horizon = self.sources.len();
        self.compactions.push((block, self.horizon));
    }

    /// Forgets `block` and all after it, so that they can be linked again.
    pub(crate) fn rewind(&mut self, block: usize) {
        let kept = self.sources.partition_point(|source| source.block < block);
        if let Some(first) = self.sources.get(kept) {
            self.index.rewind(block, first.first_entry);
        }
        self.sources.truncate(kept);
        self.compactions.retain(|(at, _)| *at < block);
        self.horizon = self.compactions.last().map_or(0, |(_, horizon)| *horizon);
    }

    pub(crate) fn bytes(&self) -> usize {
        self.index.bytes()
            + self.sources.capacity() * size_of::<Source>()
            + self.lines.capacity() * size_of::<(Line, u32)>()
    }

    /// Indexes a block and returns its references. `blocks` gives each block as it is sent.
    pub(crate) fn link<'a>(&mut self, target: &Target, blocks: impl Fn(usize) -> &'a Block) -> Vec<Cut> {
        let block = blocks(target.block);
        let (whole, is_input) = (block.whole(), block.kind() == Kind::Call);
        if whole.is_empty() || block.call().is_none() || self.index.entries.len() >= MAX_LINES {
            return Vec::new();
        }
        let body = block.head().len()..whole.len() - block.tail().len();
        let gutter = if is_input { Gutter::NONE } else { Gutter::of(block) };
        let mut lines = std::mem::take(&mut self.lines);
        lines.clear();
        lines.extend(
            lines::split(whole, body.clone(), gutter)
                .take(MAX_LINES - self.index.entries.len())
                .map(|line| (line, 0)),
        );
        let body_lines = lines.len();
        // Some clients append the same reminder to every result.
        if let Some(start) = block
            .tail()
            .find("<system-reminder>")
            .filter(|_| block.tail().trim_end().ends_with("</system-reminder>"))
        {
            let end = body.end + block.tail().trim_end().len() - "</system-reminder>".len();
            lines.extend(lines::split(whole, body.end + start..end, Gutter::NONE).map(|line| (line, 0)));
        }
        self.index.reserve(lines.len());
        for (line, text) in &mut lines {
            *text = self
                .index
                .intern(target.block, line.text.clone(), whole.as_bytes(), &|at| blocks(at).whole());
        }
        self.add_source(target, is_input, &lines[..body_lines]);
        let mut cuts = Vec::new();
        for (at, section) in [&lines[..body_lines], &lines[body_lines..]].into_iter().enumerate() {
            self.link_section(section, at == 0, target.may_cut && !is_input, &blocks, &mut cuts);
        }
        self.lines = lines;
        cuts
    }

    fn add_source(&mut self, target: &Target, is_input: bool, lines: &[(Line, u32)]) {
        let numbers = lines.iter().map(|(line, _)| line.margin.number).filter(|&number| number > 0);
        let mut source = Source {
            block: target.block,
            position: target.position,
            is_input,
            first_entry: self.index.entries.len(),
            lines: lines.len(),
            numbers_ascend: numbers.is_sorted_by(|a, b| a < b),
            has_siblings: false,
        };
        if let Some(sibling) =
            self.sources.last().filter(|last| last.lines > 0 && last.is_of_same_text(&source))
        {
            (source.has_siblings, source.numbers_ascend) =
                (true, source.numbers_ascend && sibling.lines == 0);
        }
        self.sources.push(source);
    }

    fn link_section<'a>(
        &mut self,
        lines: &[(Line, u32)],
        is_body: bool,
        may_cut: bool,
        blocks: &impl Fn(usize) -> &'a Block,
        cuts: &mut Vec<Cut>,
    ) {
        let source = self.sources.len() as u32 - 1;
        let own = self.sources[source as usize].block;
        let mut echoes = (may_cut && !blocks(own).is_exact()).then(|| Echoes::new(own, blocks(own).whole()));
        let mut at = 0;
        while let Some((line, text)) = lines.get(at) {
            let Some((cut, length)) =
                may_cut.then(|| self.best_cut(&lines[at..], is_body && at == 0, cuts, blocks)).flatten()
            else {
                match echoes.as_mut().and_then(|echoes| echoes.cut(line, *text)) {
                    Some(cut) => {
                        self.index.push_gap();
                        cuts.push(cut);
                    }
                    None => self.index.push(*text, line.margin, source),
                }
                at += 1;
                continue;
            };
            // An anchor stays, but one within the block must not hide its own first occurrence.
            if cut.span.start > line.start as usize && cut.lender != self.sources[source as usize].block {
                self.index.push(*text, line.margin, source);
            }
            self.index.push_gap();
            cuts.push(cut);
            at += length;
        }
        self.index.push_gap();
    }

    /// The best reference that starts at the first of `lines`, and how many lines it covers.
    fn best_cut<'a>(
        &self,
        lines: &[(Line, u32)],
        at_start: bool,
        earlier: &[Cut],
        blocks: &impl Fn(usize) -> &'a Block,
    ) -> Option<(Cut, usize)> {
        let own = self.sources.last()?;
        let entries = &self.index.entries;
        let source_of = |entry: usize| &self.sources[entries[entry].source as usize];
        let (first, text) = &lines[0];
        let mut best: Option<(Run, usize, Form, usize)> = None;
        let mut later = None;
        for entry in self
            .index
            .occurrences(*text)
            .take(CANDIDATES)
            .take_while(|&entry| entries[entry].source as usize >= self.horizon)
        {
            let source = source_of(entry);
            let previous = Some(entries[entry].previous)
                .filter(|&previous| previous != index::NONE)
                .map(|previous| previous as usize);
            let neighbours = [later.replace(entry), previous];
            let continues = lines
                .get(1)
                .is_some_and(|(_, next)| entries.get(entry + 1).is_some_and(|entry| entry.text == *next));
            let opens = at_start && entry == source.first_entry && source.lines == lines.len();
            let within = source.is_of_same_text(own);
            if !continues && !opens
                || source.position > own.position
                || within && blocks(own.block).is_exact()
            {
                continue;
            }
            let unique = first.text.len() >= 4
                && !neighbours.into_iter().flatten().any(|other| source_of(other).is_of_same_text(source));
            let alone = !within
                && !source.has_siblings
                && !self.sources[entries[entry].source as usize + 1].is_of_same_text(source);
            let by_number = alone && source.numbers_ascend && entries[entry].margin.number > 0;
            if !(unique || by_number || opens && alone) {
                continue;
            }
            let run = Run::measure(lines, &entries[entry..]);
            let form = match () {
                () if by_number && run.is_numbered() && run.length > 1 => Form::Numbered,
                () if opens
                    && alone
                    && run.length == lines.len()
                    && run.is_verbatim()
                    && !source.is_input =>
                {
                    Form::Whole
                }
                () if unique && run.length > 1 => Form::Anchored,
                () => continue,
            };
            let covered = run.length - usize::from(form == Form::Anchored);
            if best.is_none_or(|(.., most)| covered > most) {
                best = Some((run, entry, form, covered));
            }
        }
        let (run, entry, form, covered) = best?;
        let span = lines[run.length - covered].0.start as usize..lines[run.length - 1].0.text.end as usize;
        if span.len() < MIN_BYTES {
            return None;
        }
        let source = source_of(entry);
        let named_last =
            earlier.last().is_some_and(|cut| cut.lender == source.block) && source.block != own.block;
        let name = if named_last { "that call".to_owned() } else { source.name(own, blocks(source.block)) };
        let marker = match form {
            Form::Numbered => run.numbered_marker(first.margin, entries[entry].margin, &name),
            Form::Whole => {
                format!("[all {} {} same as in {name}]", run.length, super::marker::lines(run.length))
            }
            Form::Anchored => run.anchored_marker(first.margin, &name),
        };
        let saved = count_tokens(&blocks(own.block).whole()[span.clone()])
            .checked_sub(count_tokens(&marker))
            .filter(|&saved| saved >= MIN_SAVED)?;
        Some((Cut { span, marker, saved, lender: source.block }, run.length))
    }
}

/// How a marker says which lines it means.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Numbered,
    Whole,
    Anchored,
}

impl Source {
    fn is_of_same_text(&self, other: &Self) -> bool {
        (self.position, self.is_input) == (other.position, other.is_input)
    }

    /// The count of calls is what identifies the source; the words help to find it.
    fn name(&self, from: &Self, block: &Block) -> String {
        let call = block.call().map(describe).unwrap_or_default();
        let yours = if self.is_input { "your " } else { "" };
        match from.position - self.position {
            0 if self.is_input => "this call".to_owned(),
            0 => "this output, above".to_owned(),
            1 => format!("{yours}{call}, 1 call back"),
            back => format!("{yours}{call}, {back} calls back"),
        }
    }
}
