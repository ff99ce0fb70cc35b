//! One conversation on its way through a policy, item by item.
//!
//! All state here is a function of the items so far. A warm request goes on from where the last
//! turn stopped, and a cold one takes the same steps from the start.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

use super::budget::Pressure;
use super::guard::Guard;
use super::history::History;
use super::ledger::{Ledger, Slot};
use super::policy::{self, Policy, Terms};
use super::tally::Tally;
use crate::block::{Kind, Role};
use crate::engine::references::Linker;
use crate::plan::Snapshot;
use crate::wire::{Conversation, Decoded, Item, Transcript};

pub(super) struct Run {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) policy: Policy,
    pub(super) tally: Tally,
    pub(super) ledger: Ledger,
    pub(super) history: History,
    pub(super) pressure: Pressure,
    /// The blocks of each item of the history. Those of the system prompt come before the first.
    pub(super) items: Vec<Range<usize>>,
    /// The tokens of the tool definitions.
    pub(super) fixed_tokens: usize,
    conversation: Conversation,
    after_reply: bool,
    /// The place of each distinct image among them.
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
        let links = policy.may_refer && policy.stacks().any(|stack| stack.references);
        let mut run = Self {
            snapshot,
            policy,
            fixed_tokens: tally.original,
            tally,
            ledger: Ledger { linker: links.then(Linker::default), ..Ledger::default() },
            history: History::default(),
            pressure: Pressure::default(),
            items: Vec::new(),
            conversation,
            after_reply: false,
            images: HashMap::new(),
            shortened: HashMap::new(),
            text_bytes: 0,
        };
        if let Some(system) = &transcript.envelope.system {
            run.push_item(transcript, system, false);
        }
        run
    }

    /// How many replies the model has given.
    pub(super) fn turn(&self) -> usize {
        self.history.turn_starts.len()
    }

    /// Takes in the items that are new.
    pub(super) fn advance(&mut self, transcript: &Transcript) {
        let new = &transcript.items[self.items.len()..];
        self.ledger.reserve(new.iter().map(|item| item.parts.len()).sum());
        for item in new {
            let (is_reply, start) = (item.role == Role::Assistant, self.ledger.blocks.len());
            if is_reply && !self.after_reply {
                self.history.turn_starts.push(start);
            } else if !is_reply
                && self.after_reply
                && let Some(aging) =
                    &self.policy.phases[self.policy.phase_at(self.tally.original)].stack.aging
            {
                self.history.pace(&mut self.ledger, aging, &mut self.tally, self.fixed_tokens);
            }
            let removable = item.parts.len() == 1 && !self.items.is_empty() && !self.after_reply;
            self.after_reply = is_reply;
            self.push_item(transcript, item, removable);
            self.items.push(start..self.ledger.blocks.len());
            self.fit(start);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        // Calls, cuts, summaries and the maps, taken as a fixed amount for each block.
        self.text_bytes
            + self.ledger.linker.as_ref().map_or(0, Linker::bytes)
            + self.ledger.slots.capacity() * (size_of::<Slot>() + 512)
    }

    fn push_item(&mut self, transcript: &Transcript, item: &Item, removable: bool) {
        let raw = transcript.text(item.span.clone());
        let mut decoded = Vec::with_capacity(item.parts.len());
        self.conversation.decode(raw, item.role, &item.parts, |block| decoded.push(block));
        for (decoded, part) in decoded.into_iter().zip(&item.parts) {
            self.push_block(decoded, &raw[part.value.clone()], removable);
        }
    }

    fn push_block(&mut self, Decoded { mut block, tokens, nesting }: Decoded, raw: &str, removable: bool) {
        self.tally.original += tokens;
        let turn = self.turn();
        let mut slot = Slot::new(turn, self.policy.phase_at(self.tally.original), tokens);
        (slot.nesting, slot.exempt) = (nesting, policy::is_exempt(&self.snapshot.config, &block));
        let call =
            block.call().filter(|_| block.kind() == Kind::Result).map(|call| (call.identity, call.number));
        if let Some((identity, number)) = call {
            let follows = |&(earlier, then): &(usize, usize)| {
                earlier != number && (earlier + 1 == number || then + 1 == turn)
            };
            slot.keep_lines = self.shortened.get(&identity).is_some_and(follows);
        }
        if block.kind() == Kind::Compaction {
            self.images.clear();
        }
        let compares = block.kind() == Kind::Image
            && !raw.is_empty()
            && self.policy.stacks().any(|stack| stack.compares_images);
        let repeated_image = compares.then(|| self.earlier_image(raw)).flatten();
        let own = &self.policy.phases[slot.phase].stack;
        let mut guard = Guard {
            policy: &self.policy,
            tally: &mut self.tally,
            earlier: &self.ledger.blocks,
            repeated_image,
            removable,
        };
        for stack in [own]
            .into_iter()
            .chain(self.policy.ladder[..self.pressure.climbed].iter().map(|rung| &rung.stack))
        {
            guard.run(stack, &mut block, &mut slot);
        }
        self.text_bytes +=
            block.whole().len() + block.command().map_or(0, |command| 2 * command.line().len());
        self.ledger.push(block, slot);
        if let Some(aging) = &own.aging {
            self.history.note(&self.ledger, aging);
        }
        if let Some((identity, number)) =
            call.filter(|_| self.ledger.slots.last().is_some_and(|slot| slot.lossy || !slot.cuts.is_empty()))
        {
            self.shortened.insert(identity, (number, turn));
        }
    }

    fn earlier_image(&mut self, data: &str) -> Option<usize> {
        let next = self.images.len() + 1;
        self.images.try_insert(blake3::hash(data.as_bytes()), next).err().map(|known| *known.entry.get())
    }

    /// Takes the budget's next rung into use, for the blocks from `first` on and all later ones.
    pub(super) fn climb(&mut self, first: usize) {
        let stack = &self.policy.ladder[self.pressure.climbed].stack;
        self.pressure.climbed += 1;
        for at in first..self.ledger.blocks.len() {
            let (earlier, rest) = self.ledger.blocks.split_at_mut(at);
            let mut guard = Guard {
                policy: &self.policy,
                tally: &mut self.tally,
                earlier,
                repeated_image: None,
                removable: false,
            };
            guard.run(stack, &mut rest[0], &mut self.ledger.slots[at]);
        }
        self.ledger.relink(first);
    }
}
