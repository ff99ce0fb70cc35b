//! The blocks of a conversation as they are sent, with their sizes and references.

use std::ops::Range;

use crate::block::{Block, Kind};
use crate::engine::aging::Tier;
use crate::engine::references::{Cut, Linker, Target};

/// A block's text after aging.
pub(super) struct Aged {
    pub(super) block: Block,
    pub(super) tokens: usize,
}

/// What is kept beside each block.
#[derive(Default)]
pub(super) struct Slot {
    /// How many replies of the model came before it or hold it.
    pub(super) turn: usize,
    pub(super) phase: usize,
    pub(super) original_tokens: usize,
    /// After the engines, before aging and references.
    pub(super) tokens: usize,
    /// An engine changed the text.
    pub(super) edited: bool,
    /// An engine left lines out.
    pub(super) lossy: bool,
    /// The settings or a limit keep it as it is.
    pub(super) exempt: bool,
    /// It answers a repeated call, and may lose no line while it is new.
    pub(super) keep_lines: bool,
    /// Its lines may be replaced by references.
    pub(super) may_cut: bool,
    /// It is not sent.
    pub(super) removed: bool,
    pub(super) tier: Tier,
    pub(super) aged: Option<Box<Aged>>,
    /// The turns that were pruned right after it.
    pub(super) pruned: Option<Box<super::prune::Pruned>>,
    /// For a pruned block, the one that carries the note of it.
    pub(super) carried_by: Option<usize>,
    pub(super) cuts: Vec<Cut>,
    /// The tokens that references into this block save.
    pub(super) lent: usize,
    /// The tokens sent before it.
    pub(super) offset: usize,
    /// The calls pruned before it.
    pub(super) calls_pruned: usize,
    pub(super) nesting: Option<Box<(String, String)>>,
    /// Where the previous turn's output holds the new text as JSON.
    pub(super) written: Option<Range<usize>>,
}

impl Slot {
    pub(super) fn new(turn: usize, phase: usize, tokens: usize) -> Self {
        Self { turn, phase, original_tokens: tokens, tokens, ..Self::default() }
    }

    /// The text that stands in for the engines' own, if any does.
    fn replacement(&self) -> Option<&Aged> {
        self.pruned.as_ref().map(|pruned| &pruned.carrier).or(self.aged.as_deref())
    }

    pub(super) fn is_changed(&self) -> bool {
        self.edited || self.replacement().is_some() || !self.cuts.is_empty()
    }

    /// Its tokens before references.
    pub(super) fn literal(&self) -> usize {
        self.replacement().map_or(self.tokens, |aged| aged.tokens)
    }

    fn referred(&self) -> usize {
        self.cuts.iter().map(|cut| cut.saved).sum()
    }

    pub(super) fn sent(&self) -> usize {
        if self.removed { 0 } else { self.literal().saturating_sub(self.referred()) }
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    /// As the engines left them.
    pub(super) blocks: Vec<Block>,
    pub(super) slots: Vec<Slot>,
    /// The blocks that are sent, in order.
    pub(super) sent: Vec<usize>,
    /// `None` where no plan makes references.
    pub(super) linker: Option<Linker>,
    /// The tokens that all references save.
    pub(super) referred: usize,
}

impl Ledger {
    /// A block as it is sent, before references.
    pub(super) fn block(&self, at: usize) -> &Block {
        self.slots[at].replacement().map_or(&self.blocks[at], |aged| &aged.block)
    }

    /// The tokens of all blocks as they are sent.
    pub(super) fn size(&self) -> usize {
        self.sent.last().map_or(0, |&last| self.slots[last].offset + self.slots[last].sent())
    }

    /// The blocks that are sent, from `first` on.
    pub(super) fn sent_from(&self, first: usize) -> &[usize] {
        &self.sent[self.sent.partition_point(|&at| at < first)..]
    }

    pub(super) fn reserve(&mut self, blocks: usize) {
        self.blocks.reserve(blocks);
        self.slots.reserve(blocks);
    }

    pub(super) fn push(&mut self, block: Block, slot: Slot) {
        self.blocks.push(block);
        self.slots.push(slot);
        self.link(self.blocks.len() - 1);
    }

    /// Makes the references again from block `first` on, after its text or a later one changed.
    pub(super) fn relink(&mut self, first: usize) {
        let again = self.sent.split_off(self.sent.partition_point(|&at| at < first));
        if let Some(linker) = &mut self.linker {
            linker.rewind(first);
        }
        for &at in &again {
            self.slots[at].written = None;
            for cut in std::mem::take(&mut self.slots[at].cuts) {
                self.slots[cut.lender].lent -= cut.saved;
                self.referred -= cut.saved;
            }
        }
        again.into_iter().for_each(|at| self.link(at));
    }

    fn link(&mut self, at: usize) {
        if self.slots[at].removed {
            return;
        }
        let previous = self.sent.last().map(|&previous| &self.slots[previous]);
        let calls_pruned = previous.map_or(0, |slot| {
            slot.calls_pruned + slot.pruned.as_ref().map_or(0, |pruned| pruned.deeds.calls)
        });
        (self.slots[at].offset, self.slots[at].calls_pruned) = (self.size(), calls_pruned);
        self.sent.push(at);
        let Some(mut linker) = self.linker.take() else { return };
        if self.blocks[at].kind() == Kind::Compaction {
            linker.compact(at);
        }
        if let Some(call) = self.blocks[at].call() {
            let slot = &self.slots[at];
            let target = Target {
                block: at,
                position: call.number.saturating_sub(calls_pruned),
                may_cut: slot.may_cut && slot.replacement().is_none(),
            };
            let cuts = linker.link(&target, |at| self.block(at));
            for cut in &cuts {
                self.slots[cut.lender].lent += cut.saved;
                self.referred += cut.saved;
            }
            self.slots[at].cuts = cuts;
        }
        self.linker = Some(linker);
    }
}
