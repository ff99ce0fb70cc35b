//! When to rewrite history: once keeping the stale text has cost as much as the rewrite would.
//!
//! This is the ski-rental rule. Every turn, stale text pays rent in cache reads. A step rewrites
//! the cache from its first changed block on, and is taken when the rent paid covers that.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::ledger::{Aged, Ledger};
use super::tally::Tally;
use crate::block::Kind;
use crate::engine::aging::{Aging, Reach, Standing, Tier, Usage, is_instruction};

/// The price of a cached token, and what writing it costs on top, in hundredths of an uncached one.
const READ: i64 = 10;
const REWRITE: i64 = 115;
/// A smaller block cannot pay for its mark.
pub(super) const MIN_TOKENS: usize = 32;

/// A block's next form, waiting for a step.
pub(super) struct Change {
    pub(super) tier: Tier,
    /// `None` for a block that goes with its turn.
    pub(super) aged: Option<Aged>,
    rent: i64,
}

impl Change {
    pub(super) fn pruned() -> Self {
        Self { tier: Tier::Pruned, aged: None, rent: 0 }
    }

    pub(super) fn tokens(&self) -> usize {
        self.aged.as_ref().map_or(0, |aged| aged.tokens)
    }
}

#[derive(Default)]
pub(super) struct History {
    /// The first block of each turn, from the model's first reply on.
    pub(super) turn_starts: Vec<usize>,
    pub(super) steps: usize,
    /// What has been saved on the bill so far, less what steps have cost.
    banked: i64,
    /// The tokens that the last turn was shorter by.
    saved: i64,
    usage: Usage,
    superseded: BTreeSet<usize>,
    /// The blocks that may yet reach a further tier, each with the one it was last tried at.
    watched: BTreeMap<usize, Tier>,
    /// The turns that may yet be pruned.
    watched_turns: Vec<usize>,
    waiting: BTreeMap<usize, Change>,
}

impl History {
    /// The blocks of a turn that has ended.
    pub(super) fn turn(&self, turn: usize) -> Range<usize> {
        self.turn_starts[turn - 1]..self.turn_starts[turn]
    }

    /// Takes in the ledger's newest block.
    pub(super) fn note(&mut self, ledger: &Ledger, aging: &Aging) {
        let at = ledger.blocks.len() - 1;
        let (block, slot) = (&ledger.blocks[at], &ledger.slots[at]);
        let superseded = self.usage.note(at, block, slot.turn);
        let by_age = (aging.reach > Reach::Superseded && !is_instruction(block)).then_some(at);
        for at in superseded.iter().copied().chain(by_age) {
            let slot = &ledger.slots[at];
            if !slot.exempt
                && slot.tier < aging.last_tier()
                && slot.tokens >= MIN_TOKENS
                && aging.covers(&ledger.blocks[at])
            {
                self.watched.insert(at, slot.tier);
            }
        }
        self.superseded.extend(superseded);
        if aging.reach > Reach::Superseded && slot.turn > 0 && self.turn_starts.last() == Some(&at) {
            self.watched_turns.push(slot.turn);
        }
    }

    /// Call it once a turn, after the model's reply and before what answers it. `fixed` is
    /// the tokens that are in no block.
    pub(super) fn pace(&mut self, ledger: &mut Ledger, aging: &Aging, tally: &mut Tally, fixed: usize) {
        self.find_changes(ledger, aging);
        // The reply is not cached yet, so a step does not add to its price.
        let cached = self
            .turn_starts
            .last()
            .and_then(|&reply| ledger.sent_from(reply).first())
            .map_or(ledger.size(), |&reply| ledger.slots[reply].offset);
        let saved = (tally.original - fixed) as i64 - ledger.size() as i64;
        self.banked += READ * saved + REWRITE * (saved - self.saved);
        let gains: Vec<i64> =
            self.waiting.iter().map(|(&at, change)| self.gain(ledger, at, change)).collect();
        let (mut rent, mut gained, mut best) = (0, 0, None);
        for ((&at, change), gain) in self.waiting.iter_mut().zip(gains).rev() {
            change.rent += READ * gain;
            (rent, gained) = (rent + change.rent, gained + gain);
            let price = (cached as i64 - ledger.slots[at].offset as i64 - gained).max(0) * REWRITE;
            let price = price * aging.patience(price <= self.banked) / 100;
            if gained > 0 && rent >= price && best.is_none_or(|(_, surplus)| rent - price >= surplus) {
                best = Some((at, rent - price));
            }
        }
        let oldest = self.waiting.keys().next().copied();
        if let Some(first) = if aging.config.paced { best.map(|(first, _)| first) } else { oldest } {
            let changes = self.waiting.split_off(&first);
            let start = ledger.slots[first].offset;
            self.step(ledger, changes, aging, tally);
            self.banked -= REWRITE * (ledger.size() as i64 - start as i64);
        }
        self.saved = (tally.original - fixed) as i64 - ledger.size() as i64;
    }

    /// References into a block that changes turn back into text, unless their own block changes too.
    fn gain(&self, ledger: &Ledger, at: usize, change: &Change) -> i64 {
        let slot = &ledger.slots[at];
        let released: usize =
            slot.cuts.iter().filter(|cut| self.waiting.contains_key(&cut.lender)).map(|cut| cut.saved).sum();
        (slot.sent() + released) as i64 - change.tokens() as i64 - slot.lent as i64
    }

    fn find_changes(&mut self, ledger: &Ledger, aging: &Aging) {
        let now = self.turn_starts.len();
        let standing = |at: usize| {
            let slot = &ledger.slots[at];
            let used = ledger.blocks[at].call().and_then(|call| self.usage.last_use(call)).unwrap_or(0);
            Standing {
                age: now - slot.turn,
                idle: now - used.max(slot.turn),
                superseded: self.superseded.contains(&at),
                tokens: slot.tokens,
            }
        };
        let mut changes = Vec::new();
        let turn_starts = &self.turn_starts;
        self.watched_turns.retain(|&turn| {
            let Some(blocks) = turn_starts.get(turn).map(|&end| turn_starts[turn - 1]..end) else {
                return true;
            };
            let due = blocks.clone().all(|at| aging.prunes(&ledger.blocks[at], standing(at)));
            let allowed = |at: usize| {
                ledger.blocks[at].kind() != Kind::Result || aging.may_summarise(&ledger.blocks[at])
            };
            if due && blocks.clone().all(allowed) && ledger.is_prunable(blocks.clone(), true) {
                changes.extend(blocks.map(|at| (at, Change::pruned())));
            }
            !due
        });
        changes.iter().for_each(|(at, _)| _ = self.watched.remove(at));
        self.watched.retain(|&at, tried| {
            let (slot, standing) = (&ledger.slots[at], standing(at));
            let (tier, superseded) = (aging.tier(&ledger.blocks[at], standing), standing.superseded);
            if tier > slot.tier.max(*tried) {
                *tried = tier;
                changes.extend(age(ledger, at, aging, tier, superseded).map(|change| (at, change)));
            }
            slot.tier.max(*tried) < aging.last_tier()
        });
        for (at, change) in changes {
            let earlier = self.waiting.get(&at);
            if earlier.is_none_or(|earlier| earlier.tier < change.tier) {
                self.waiting.insert(at, Change { rent: earlier.map_or(0, |earlier| earlier.rent), ..change });
            }
        }
    }

    /// Applies changes, and makes the references again from the first of them on.
    pub(super) fn step(
        &mut self,
        ledger: &mut Ledger,
        changes: BTreeMap<usize, Change>,
        aging: &Aging,
        tally: &mut Tally,
    ) {
        let mut first = None::<usize>;
        for (at, change) in changes {
            let slot = &ledger.slots[at];
            // Text that references have shrunk already can be smaller than its summary.
            let lenders_stay = slot.cuts.iter().all(|cut| first.is_none_or(|first| cut.lender < first));
            if slot.removed
                || change.tier <= slot.tier
                || lenders_stay && change.aged.is_some() && change.tokens() >= slot.sent()
            {
                continue;
            }
            let changed = match change.aged {
                Some(aged) => {
                    (ledger.slots[at].tier, ledger.slots[at].aged) = (change.tier, Some(Box::new(aged)));
                    ledger.renew_note(at);
                    at
                }
                None => ledger.prune(self.turn(slot.turn)),
            };
            first = Some(first.map_or(changed, |first| first.min(changed)));
            tally.account(aging.id()).used(change.tier.technique());
        }
        if let Some(first) = first {
            ledger.relink(first);
            self.waiting.retain(|&at, change| change.tier > ledger.slots[at].tier);
            self.steps += 1;
        }
    }

    pub(super) fn is_superseded(&self, at: usize) -> bool {
        self.superseded.contains(&at)
    }
}

/// The block at `tier`, if that saves enough.
pub(super) fn age(ledger: &Ledger, at: usize, aging: &Aging, tier: Tier, superseded: bool) -> Option<Change> {
    let block = &ledger.blocks[at];
    let text = catch_unwind(AssertUnwindSafe(|| aging.age(block, tier, superseded))).ok()??;
    let block = block.with_text(text, None);
    let slot = &ledger.slots[at];
    let tokens = super::guard::sent_tokens(&block, slot.nesting.as_deref());
    let current = slot.aged.as_ref().map_or(slot.tokens, |aged| aged.tokens);
    ((tokens as f64) < current as f64 * (1.0 - aging.config.min_savings_threshold)).then_some(Change {
        tier,
        aged: Some(Aged { block, tokens }),
        rent: 0,
    })
}
