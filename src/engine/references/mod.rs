//! Replaces runs of lines that the request already holds with a reference to them.
//!
//! References are made last, against the text as it is sent. Only literal lines are indexed, so
//! a reference never leads to another one.

mod echo;
mod index;
mod label;
mod lines;
mod run;
mod search;

use std::ops::Range;

use echo::Echoes;
use index::Index;
pub(crate) use label::describe;
use lines::Line;

use super::gutter::Gutter;
use super::lines::count as count_lines;
use super::paths::ShortNames;
use crate::block::{Block, Kind};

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
    /// Whether it may refer to its own lines.
    folds: bool,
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
        self.index.bytes() + self.sources.capacity() * size_of::<Source>()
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
        let room = MAX_LINES - self.index.entries.len();
        let mut lines = Vec::with_capacity(room.min(count_lines(whole)));
        // `extend` would pass each line through memory, which costs more than finding it.
        lines::split(whole, body.clone(), gutter).take(room).for_each(|line| lines.push((line, 0)));
        let body_lines = lines.len();
        if let Some(names) = ShortNames::of(whole) {
            lines.iter_mut().for_each(|(line, _)| line.margin.paths = names.meaning(&whole[line.span()]));
        }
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
        self.add_source(target, block, &lines[..body_lines]);
        let mut cuts = Vec::new();
        for (at, section) in [&lines[..body_lines], &lines[body_lines..]].into_iter().enumerate() {
            self.link_section(section, at == 0, target.may_cut && !is_input, &blocks, &mut cuts);
        }
        cuts
    }

    fn add_source(&mut self, target: &Target, block: &Block, lines: &[(Line, u32)]) {
        let numbers = lines.iter().map(|(line, _)| line.margin.number).filter(|&number| number > 0);
        let mut source = Source {
            block: target.block,
            position: target.position,
            is_input: block.kind() == Kind::Call,
            folds: !block.is_source(),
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
        let Source { block: own, folds, .. } = self.sources[source as usize];
        let mut echoes = (may_cut && folds).then(|| Echoes::new(own, blocks(own).whole()));
        let mut at = 0;
        while let Some((line, text)) = lines.get(at) {
            let Some((cut, length)) =
                may_cut.then(|| self.best_cut(&lines[at..], is_body && at == 0, cuts, blocks)).flatten()
            else {
                let before = cuts.len();
                match &mut echoes {
                    Some(echoes) if line.margin.sign == 0 => echoes.cut(line.span(), cuts),
                    Some(echoes) => echoes.keep(line.span()),
                    None => {}
                }
                if cuts.len() > before {
                    self.index.push_gap();
                } else {
                    self.index.push(*text, line.margin, source);
                }
                at += 1;
                continue;
            };
            // An anchor stays, but one within the block must not hide its own first occurrence.
            if cut.span.start > line.start as usize && cut.lender != own {
                echoes.iter_mut().for_each(|echoes| echoes.keep(line.span()));
                self.index.push(*text, line.margin, source);
            }
            self.index.push_gap();
            cuts.push(cut);
            at += length;
        }
        self.index.push_gap();
    }
}

impl Source {
    fn is_of_same_text(&self, other: &Self) -> bool {
        (self.position, self.is_input) == (other.position, other.is_input)
    }
}
