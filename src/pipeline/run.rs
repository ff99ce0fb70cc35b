//! One conversation on its way through a policy, item by item.
//!
//! All state here is a function of the items so far. A warm request goes on from where the last
//! turn stopped, and a cold one takes the same steps from the start.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::guard;
use super::policy::{self, Policy, Terms};
use super::slot::Slot;
use super::tally::Tally;
use crate::block::{Block, Kind, Role};
use crate::count_tokens;
use crate::engine::Input;
use crate::engine::references::{Linker, Target};
use crate::plan::Snapshot;
use crate::wire::{Conversation, Decoded, Item, Transcript};

const REFERENCES: &str = "session-dedup";

pub(super) struct Run {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) policy: Policy,
    pub(super) tally: Tally,
    pub(super) blocks: Vec<Block>,
    pub(super) slots: Vec<Slot>,
    /// The blocks of each item of the history. Those of the system prompt come before the first.
    pub(super) items: Vec<Range<usize>>,
    pub(super) turn: usize,
    conversation: Conversation,
    linker: Linker,
    after_reply: bool,
    images: HashMap<blake3::Hash, usize>,
    /// For each call whose latest result lost lines, that call's number and turn.
    shortened: HashMap<u64, (usize, usize)>,
    text_bytes: usize,
}

impl Run {
    pub(super) fn new(snapshot: Arc<Snapshot>, terms: Terms, transcript: &Transcript) -> Self {
        let mut tally = Tally::default();
        let policy = Policy::new(&snapshot, terms, &mut tally);
        let mut conversation = Conversation::default();
        tally.original = conversation.tokens_in(transcript.text(transcript.envelope.tools.clone()));
        let mut run = Self {
            snapshot,
            policy,
            tally,
            blocks: Vec::new(),
            slots: Vec::new(),
            items: Vec::new(),
            turn: 0,
            conversation,
            linker: Linker::default(),
            after_reply: false,
            images: HashMap::new(),
            shortened: HashMap::new(),
            text_bytes: 0,
        };
        if let Some(system) = &transcript.envelope.system {
            run.push_blocks(transcript, system, false);
        }
        run
    }

    /// Takes in the items that are new.
    pub(super) fn advance(&mut self, transcript: &Transcript) {
        for item in &transcript.items[self.items.len()..] {
            let is_reply = item.role == Role::Assistant;
            self.turn += usize::from(is_reply && !self.after_reply);
            let removable = item.parts.len() == 1 && !self.items.is_empty() && !self.after_reply;
            self.after_reply = is_reply;
            let blocks = self.push_blocks(transcript, item, removable);
            self.items.push(blocks);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        // Calls, cuts and the maps, taken as a fixed amount for each block.
        self.text_bytes
            + self.linker.bytes()
            + self.blocks.capacity() * (size_of::<Block>() + size_of::<Slot>() + 256)
    }

    fn push_blocks(&mut self, transcript: &Transcript, item: &Item, removable: bool) -> Range<usize> {
        let (raw, start) = (transcript.text(item.span.clone()), self.blocks.len());
        let mut decoded = Vec::with_capacity(item.parts.len());
        self.conversation.decode(raw, item.role, &item.parts, |block| decoded.push(block));
        for (decoded, part) in decoded.into_iter().zip(&item.parts) {
            self.push_block(decoded, &raw[part.value.clone()], removable);
        }
        start..self.blocks.len()
    }

    fn push_block(&mut self, Decoded { mut block, tokens, nesting }: Decoded, raw: &str, removable: bool) {
        self.tally.original += tokens;
        let phase = self.policy.phase_at(self.tally.original);
        let mut slot = Slot {
            turn: self.turn,
            phase,
            original_tokens: tokens,
            tokens,
            nesting,
            exempt: policy::is_exempt(&self.snapshot.config, &block),
            ..Slot::default()
        };
        let call =
            block.call().filter(|_| block.kind() == Kind::Result).map(|call| (call.identity, call.number));
        if let Some((identity, number)) = call {
            let follows = |&(earlier, turn): &(usize, usize)| {
                earlier != number && (earlier + 1 == number || turn + 1 == self.turn)
            };
            slot.keep_lines = self.shortened.get(&identity).is_some_and(follows);
        }
        if block.kind() == Kind::Compaction {
            self.images.clear();
        }
        if matches!(block.kind(), Kind::Text | Kind::Result | Kind::Image) && !slot.exempt {
            let compares = block.kind() == Kind::Image
                && !raw.is_empty()
                && self.policy.phases.iter().any(|phase| phase.stack.compares_images);
            let repeated_image = compares.then(|| self.earlier_image(raw)).flatten();
            block = self.rewrite(block, &mut slot, repeated_image, removable);
        }
        self.text_bytes +=
            block.whole().len() + block.command().map_or(0, |command| 2 * command.line().len());
        self.blocks.push(block);
        self.slots.push(slot);
        let at = self.blocks.len() - 1;
        self.link(at);
        if let Some((identity, number)) =
            call.filter(|_| self.slots[at].lossy || !self.slots[at].cuts.is_empty())
        {
            self.shortened.insert(identity, (number, self.turn));
        }
    }

    fn earlier_image(&mut self, data: &str) -> Option<usize> {
        let next = self.images.len() + 1;
        self.images.try_insert(blake3::hash(data.as_bytes()), next).err().map(|known| *known.entry.get())
    }

    fn rewrite(
        &mut self,
        mut block: Block,
        slot: &mut Slot,
        repeated_image: Option<usize>,
        removable: bool,
    ) -> Block {
        // Nested text is measured bare, though it is sent with its escapes.
        let mut tokens = if slot.nesting.is_some() { count_tokens(block.whole()) } else { slot.tokens };
        for stage in &self.policy.phases[slot.phase].stack.stages {
            let input = Input {
                block: &block,
                earlier: &self.blocks,
                keep_lines: slot.keep_lines,
                may_refer: self.policy.may_refer,
                repeated_image,
                intensity: stage.intensity,
                options: Some(&stage.options),
            };
            let Some(accepted) =
                guard::run(&*stage.engine, &input, tokens, self.policy.preserve_system, &mut self.tally)
                    .filter(|accepted| accepted.block.is_some() || removable)
            else {
                continue;
            };
            tokens = accepted.tokens;
            let sent = match (&slot.nesting, &accepted.block) {
                (Some(nesting), Some(new)) => count_tokens(
                    &[&*nesting.0, &serde_json::Value::from(new.whole()).to_string(), &nesting.1].concat(),
                ),
                _ => tokens,
            };
            let saved = slot.tokens.saturating_sub(sent);
            slot.tokens -= saved;
            slot.edited = true;
            slot.lossy |= accepted.edit.lossy;
            self.tally.credit(stage.engine.id(), saved, accepted.edit);
            slot.removed = accepted.block.is_none();
            let Some(new) = accepted.block else { break };
            block = new;
        }
        block
    }

    fn link(&mut self, at: usize) {
        let (block, slot) = (&self.blocks[at], &self.slots[at]);
        if !self.policy.may_refer || !self.policy.phases.iter().any(|phase| phase.stack.references) {
            return;
        }
        if block.kind() == Kind::Compaction {
            self.linker.compact(at);
        }
        let Some(call) = block.call() else { return };
        let target = Target {
            block: at,
            position: call.number,
            may_cut: self.policy.phases[slot.phase].stack.references && !slot.exempt && !slot.keep_lines,
        };
        let cuts = self.linker.link(&target, |at| &self.blocks[at]);
        self.slots[at].cuts = cuts;
        if !self.slots[at].cuts.is_empty() {
            let account = self.tally.account(REFERENCES);
            account.saved += self.slots[at].referred();
            account.used("back-reference");
        }
    }
}
