//! Runs engines on one block, and keeps each edit only if it is sound and saves tokens.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::ledger::Slot;
use super::policy::Policy;
use super::tally::Tally;
use crate::block::{Block, Kind, Role};
use crate::count_tokens;
use crate::engine::{Change, Input, Stack, Stage, lines};

/// Engines keep a few dozen bytes for each line, so this bounds their memory.
const MAX_LINES: usize = 1_500_000;

pub(super) struct Guard<'a> {
    pub(super) policy: &'a Policy,
    pub(super) tally: &'a mut Tally,
    pub(super) earlier: &'a [Block],
    pub(super) repeated_image: Option<usize>,
    /// The block is all of its message, and the conversation is valid without that.
    pub(super) removable: bool,
}

impl Guard<'_> {
    pub(super) fn run(&mut self, stack: &Stack, block: &mut Block, slot: &mut Slot) {
        if slot.exempt || !matches!(block.kind(), Kind::Text | Kind::Result | Kind::Image) {
            return;
        }
        if block.text().len() > MAX_LINES && lines::count(block.text()) > MAX_LINES {
            slot.exempt = true;
            return self.tally.warn(format!("a block of more than {MAX_LINES} lines was left as it is"));
        }
        slot.may_cut |= stack.references && !slot.keep_lines;
        for stage in &stack.stages {
            if !slot.removed && slot.aged.is_none() && slot.pruned.is_none() {
                self.run_stage(stage, block, slot);
            }
        }
    }

    fn run_stage(&mut self, stage: &Stage, block: &mut Block, slot: &mut Slot) {
        let input = Input {
            block,
            earlier: self.earlier,
            keep_lines: slot.keep_lines,
            may_refer: self.policy.may_refer,
            repeated_image: self.repeated_image,
            intensity: stage.intensity,
            options: Some(&stage.options),
        };
        let Ok(edit) = catch_unwind(AssertUnwindSafe(|| stage.engine.rewrite(&input))) else {
            return self.tally.refuse(stage.engine.id(), "panicked");
        };
        let Some(mut edit) = edit.filter(|edit| !(edit.lossy && slot.keep_lines)) else { return };
        let tokens = match std::mem::replace(&mut edit.change, Change::Remove) {
            Change::Rejected(cause) => return self.tally.refuse(stage.engine.id(), &cause),
            Change::Remove if self.removable => {
                slot.removed = true;
                0
            }
            Change::Remove => return,
            Change::Text(_) if self.policy.preserve_system && block.role() == Role::System => return,
            Change::Text(text)
                if text.trim().is_empty() && (edit.wrapper.is_none() || text != block.text()) =>
            {
                return;
            }
            Change::Text(text) => {
                let new = block.with_text(
                    text,
                    edit.wrapper.as_ref().map(|(head, tail)| (head.as_str(), tail.as_str())),
                );
                let tokens = sent_tokens(&new, slot.nesting.as_deref());
                // An image's tokens are not counted, but any note is cheaper.
                if tokens >= slot.tokens && block.kind() != Kind::Image {
                    return;
                }
                *block = new;
                tokens.min(slot.tokens)
            }
        };
        (slot.edited, slot.lossy) = (true, slot.lossy || edit.lossy);
        self.tally.credit(stage.engine.id(), slot.tokens - tokens, edit);
        slot.tokens = tokens;
    }
}

/// A block's tokens, with the JSON around it if the client nested it.
pub(super) fn sent_tokens(block: &Block, nesting: Option<&(String, String)>) -> usize {
    match nesting {
        Some((before, after)) => count_tokens(
            &[before, &serde_json::Value::from(block.whole()).to_string(), after]
                .map(String::as_str)
                .concat(),
        ),
        None => count_tokens(block.whole()),
    }
}
