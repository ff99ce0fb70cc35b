//! Keeps a conversation within a size: the context budget's target, or else the model's window.
//!
//! An overflow forces a step at the item where it happens. Later turns hold that item too, so
//! they take the same step, and cutting well below the limit keeps steps rare.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::history::{self, Change, History, MIN_TOKENS};
use super::ledger::Ledger;
use super::run::Run;
use super::tally::Tally;
use super::{BudgetStats, Uncut};
use crate::block::{Kind, Role};
use crate::engine::aging::{Aging, Reach, Tier, is_instruction, is_users_answer};

/// The share of the limit at which a step is forced; the rest covers the token estimate's error.
const FULL_PERCENT: usize = 94;
/// The share that a forced step cuts down to.
const ROOMY_PERCENT: usize = 70;

/// One sweep over the history, from the oldest block on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sweep {
    tier: Tier,
    /// Also takes the last few turns, though never the newest.
    recent: bool,
    /// Also takes skills and rule files, which the model can read again.
    instructions: bool,
}

fn sweeps(reach: Reach) -> Vec<Sweep> {
    let sweep = |tier, recent, instructions| Sweep { tier, recent, instructions };
    match reach {
        Reach::Superseded => Vec::new(),
        Reach::Balanced | Reach::Aggressive => {
            vec![sweep(Tier::FullSummary, false, false), sweep(Tier::Masked, false, false)]
        }
        Reach::Ultra => vec![
            sweep(Tier::FullSummary, false, false),
            sweep(Tier::Pruned, false, false),
            sweep(Tier::FullSummary, true, false),
            sweep(Tier::Pruned, true, false),
            sweep(Tier::Pruned, true, true),
        ],
    }
}

#[derive(Default)]
pub(super) struct Pressure {
    /// How many rungs of the ladder are in use.
    pub(super) climbed: usize,
    /// Where each sweep has come to.
    cursors: HashMap<Sweep, usize>,
}

impl Run {
    /// Call it after each item. `newest` is that item's first block.
    pub(super) fn fit(&mut self, newest: usize) {
        let Some(limit) = self.policy.limit else { return };
        let room = |percent: usize| (limit.saturating_mul(percent) / 100).saturating_sub(self.fixed_tokens);
        let (full, roomy) = (room(FULL_PERCENT), room(ROOMY_PERCENT));
        let mut goal = full;
        while self.ledger.size() > goal {
            let phase = self.ledger.slots.last().map_or(0, |slot| slot.phase);
            let aging = self.policy.hardest_aging(phase, self.pressure.climbed);
            if let Some(aging) = aging.filter(|aging| aging.reach > Reach::Superseded) {
                goal = roomy;
                for sweep in sweeps(aging.reach) {
                    let cursor = self.pressure.cursors.entry(sweep).or_default();
                    let mut cutter = Cutter {
                        ledger: &mut self.ledger,
                        history: &mut self.history,
                        tally: &mut self.tally,
                        aging,
                        sweep,
                    };
                    cutter.cut_to(if sweep.recent { full } else { roomy }, cursor);
                }
            }
            if self.ledger.size() <= goal || self.pressure.climbed == self.policy.ladder.len() {
                break;
            }
            self.climb(if self.policy.history_is_bound { newest } else { 0 });
        }
    }

    pub(super) fn budget_stats(&self, original: usize, compressed: usize) -> Option<BudgetStats> {
        let target = self.policy.terms.target?;
        let mut uncut = Uncut { system_and_tools: self.fixed_tokens, ..Uncut::default() };
        for &at in self.ledger.sent.iter().filter(|_| compressed > target) {
            let (block, slot) = (&self.ledger.blocks[at], &self.ledger.slots[at]);
            *match (block.role(), block.kind()) {
                (Role::System, _) => &mut uncut.system_and_tools,
                (Role::User, Kind::Text) => &mut uncut.user_messages,
                _ if slot.turn == self.turn() => &mut uncut.newest_turn,
                _ => &mut uncut.earlier_turns,
            } += slot.sent();
        }
        let headroom = |tokens: usize| i64::try_from(target).unwrap_or(i64::MAX) - tokens as i64;
        Some(BudgetStats {
            policy: self.snapshot.config.context_budget.policy,
            target,
            headroom_before: headroom(original),
            headroom_after: headroom(compressed),
            stages_applied: self.policy.ladder[..self.pressure.climbed]
                .iter()
                .map(|rung| rung.engine.clone())
                .collect(),
            fit: compressed <= target,
            uncut: (compressed > target).then_some(uncut),
        })
    }
}

struct Cutter<'a> {
    ledger: &'a mut Ledger,
    history: &'a mut History,
    tally: &'a mut Tally,
    aging: &'a Aging,
    sweep: Sweep,
}

impl Cutter<'_> {
    /// Sizes are measured after each cut, since references into what was cut turn back into text.
    fn cut_to(&mut self, goal: usize, cursor: &mut usize) {
        let spared = if self.sweep.recent { 0 } else { self.aging.config.thresholds.verbatim };
        let last_turn = self.history.turn_starts.len().saturating_sub(spared + 1);
        while self.ledger.size() > goal && *cursor < last_turn {
            let excess = self.ledger.size() - goal;
            let (mut changes, mut gained) = (BTreeMap::new(), 0);
            while gained < excess && *cursor < last_turn {
                *cursor += 1;
                for (at, change) in self.changes(*cursor) {
                    gained += self.ledger.slots[at].sent().saturating_sub(change.tokens());
                    changes.insert(at, change);
                }
            }
            self.history.step(self.ledger, changes, self.aging, self.tally);
        }
    }

    fn changes(&self, turn: usize) -> Vec<(usize, Change)> {
        let (ledger, blocks) = (&*self.ledger, self.history.turn(turn));
        if self.sweep.tier == Tier::Pruned && ledger.is_prunable(blocks.clone(), !self.sweep.instructions) {
            return blocks.map(|at| (at, Change::pruned())).collect();
        }
        let tier = self.sweep.tier.min(Tier::Masked);
        let may_age = |&at: &usize| {
            let (block, slot) = (&ledger.blocks[at], &ledger.slots[at]);
            let spared = if self.sweep.instructions { is_users_answer(block) } else { is_instruction(block) };
            !spared
                && !slot.exempt
                && slot.tier < tier
                && slot.tokens >= MIN_TOKENS
                && self.aging.covers(block)
        };
        blocks
            .filter(may_age)
            .filter_map(|at| {
                Some((at, history::age(ledger, at, self.aging, tier, self.history.is_superseded(at))?))
            })
            .collect()
    }
}
