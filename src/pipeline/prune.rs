//! Removes whole old turns, each call with its result, and leaves a note of them.

use std::fmt::Write;
use std::ops::Range;

use super::ledger::{Aged, Ledger};
use crate::block::{Kind, Role, Tool};
use crate::count_tokens;
use crate::engine::aging::{Tier, is_instruction, is_users_answer};

/// How many of the files that pruned turns named are listed.
const MAX_FILES: usize = 24;

/// A run of pruned turns. The result before it carries the note.
pub(super) struct Pruned {
    turns: usize,
    pub(super) calls: usize,
    /// Each path, and whether it was changed.
    files: Vec<(String, bool)>,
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
        let earlier = self.slots[at].pruned.take().map(|run| (run.turns, run.calls, run.files));
        let (mut turns, mut calls, mut files) = earlier.unwrap_or_default();
        turns += 1;
        let mut last_call = None;
        for block in turn {
            let slot = &mut self.slots[block];
            (slot.removed, slot.tier, slot.aged, slot.carried_by) = (true, Tier::Pruned, None, Some(at));
            if let Some(later) = slot.pruned.take() {
                (turns, calls) = (turns + later.turns, calls + later.calls);
                files.extend(later.files);
            }
            let Some(call) = self.blocks[block].call().filter(|call| last_call < Some(call.number)) else {
                continue;
            };
            last_call = Some(call.number);
            calls += 1;
            files.extend(
                call.path()
                    .filter(|path| path.len() < 300 && call.tool() != Tool::Search)
                    .map(|path| (path.to_owned(), call.tool() == Tool::Edit)),
            );
        }
        // Changed files first, and of each file one entry.
        files.sort_by(|a, b| (&a.0, !a.1).cmp(&(&b.0, !b.1)));
        files.dedup_by(|a, b| a.0 == b.0);
        files.sort_by_key(|(_, changed)| !changed);
        files.truncate(MAX_FILES);
        let carrier = self.carrier(at, turns, &files);
        self.slots[at].pruned = Some(Box::new(Pruned { turns, calls, files, carrier }));
        at
    }

    /// Writes the note again after the text that carries it has changed.
    pub(super) fn renew_note(&mut self, at: usize) {
        if let Some(mut run) = self.slots[at].pruned.take() {
            run.carrier = self.carrier(at, run.turns, &run.files);
            self.slots[at].pruned = Some(run);
        }
    }

    fn carrier(&self, at: usize, turns: usize, files: &[(String, bool)]) -> Aged {
        let mut note = format!(
            "{} after this call, {turns} {} of tool use omitted",
            Tier::Pruned.mark(),
            if turns == 1 { "turn" } else { "turns" }
        );
        for (changed, verb) in [(true, "changed"), (false, "read")] {
            let paths: Vec<&str> =
                files.iter().filter(|file| file.1 == changed).map(|file| &*file.0).collect();
            if !paths.is_empty() {
                _ = write!(note, "; {verb} {}", paths.join(", "));
            }
        }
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
