//! Removes whole old turns, each call with its result, and leaves a note of them.

use std::ops::Range;

use super::ledger::{Aged, Ledger};
use crate::block::{Kind, Role};
use crate::count_tokens;
use crate::engine::aging::{Deeds, Tier, is_instruction, is_users_answer};

/// A run of pruned turns. The result before it carries the note.
pub(super) struct Pruned {
    pub(super) deeds: Deeds,
    pub(super) carrier: Aged,
}

impl Ledger {
    /// Whether a turn is only calls and their results, after a result that can carry the note. So
    /// the user's messages stay, and with each the reply to it.
    pub(super) fn is_prunable(&self, turn: Range<usize>, spare_instructions: bool) -> bool {
        let blocks = &self.blocks[turn.clone()];
        let calls = |kind| {
            blocks
                .iter()
                .filter(move |block| block.kind() == kind && block.role() != Role::User)
                .map(|block| block.call().map(|call| call.number))
        };
        let (mut asked, mut answered): (Vec<_>, Vec<_>) =
            (calls(Kind::Call).collect(), calls(Kind::Result).collect());
        for numbers in [&mut asked, &mut answered] {
            numbers.sort_unstable();
            numbers.dedup();
        }
        let is_removable = |at: usize| {
            let block = &self.blocks[at];
            let stays = self.slots[at].exempt
                || self.slots[at].removed
                || if spare_instructions { is_instruction(block) } else { is_users_answer(block) };
            !stays
                && (block.kind() == Kind::Result
                    || block.role() == Role::Assistant
                        && !matches!(block.kind(), Kind::Compaction | Kind::Image))
        };
        asked == answered
            && blocks.last().is_some_and(|block| block.kind() == Kind::Result)
            && turn.clone().all(is_removable)
            && self.carrier_before(turn.start).is_some()
    }

    fn carrier_before(&self, block: usize) -> Option<usize> {
        let earlier = &self.sent[..self.sent.partition_point(|&at| at < block)];
        // A turn pruned in this same step is still listed, but its blocks know their carrier.
        let last = *earlier.last()?;
        let last = self.slots[last].carried_by.unwrap_or(last);
        (self.blocks[last].kind() == Kind::Result && !self.slots[last].exempt && !self.slots[last].removed)
            .then_some(last)
    }

    /// Prunes a prunable turn. Returns the first block that changed, from which to relink.
    pub(super) fn prune(&mut self, turn: Range<usize>) -> usize {
        let at = self.carrier_before(turn.start).unwrap_or(turn.start);
        let mut deeds = self.slots[at].pruned.take().map(|run| run.deeds).unwrap_or_default();
        deeds.add_turn(&self.blocks[turn.clone()]);
        for slot in &mut self.slots[turn] {
            (slot.removed, slot.tier, slot.aged, slot.carried_by) = (true, Tier::Pruned, None, Some(at));
            if let Some(later) = slot.pruned.take() {
                deeds.append(later.deeds);
            }
        }
        let carrier = self.carrier(at, &deeds);
        self.slots[at].pruned = Some(Box::new(Pruned { deeds, carrier }));
        at
    }

    /// Writes the note again after the text that carries it has changed.
    pub(super) fn renew_note(&mut self, at: usize) {
        if let Some(mut run) = self.slots[at].pruned.take() {
            run.carrier = self.carrier(at, &run.deeds);
            self.slots[at].pruned = Some(run);
        }
    }

    fn carrier(&self, at: usize, deeds: &Deeds) -> Aged {
        let note = deeds.note();
        let (block, tokens) = (self.block(at), self.slots[at].literal() + count_tokens(&note));
        let is_json = !block.is_exact()
            && block.text().starts_with(['{', '['])
            && serde_json::from_str::<serde::de::IgnoredAny>(block.text()).is_ok();
        let block = if is_json {
            block.with_text(format!("[{},{}]", block.text(), serde_json::Value::from(note)), None)
        } else {
            // After the client's wrapper, so that it does not read as part of the output.
            block.with_text(
                block.text().to_owned(),
                Some((block.head(), &format!("{}\n{note}", block.tail()))),
            )
        };
        Aged { block, tokens }
    }
}
