//! What a conversation's run keeps for each block.

use std::ops::Range;

use crate::engine::references::Cut;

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
    /// The settings keep it as it is.
    pub(super) exempt: bool,
    /// It answers a repeated call, and may lose no line while it is new.
    pub(super) keep_lines: bool,
    /// It is not sent.
    pub(super) removed: bool,
    pub(super) cuts: Vec<Cut>,
    pub(super) nesting: Option<Box<(String, String)>>,
    /// Where the previous turn's output holds the new text as JSON.
    pub(super) written: Option<Range<usize>>,
}

impl Slot {
    pub(super) fn referred(&self) -> usize {
        self.cuts.iter().map(|cut| cut.saved).sum()
    }
}
