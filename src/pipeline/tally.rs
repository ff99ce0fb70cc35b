//! Running totals for a conversation, so that a turn counts only what is new.

use std::borrow::Cow;

use super::stats::{EngineStats, Stats, percent_saved};
use crate::engine::{Edit, RawOutputPointer};

/// Enough to say what is wrong without growing with the conversation.
const MAX_WARNINGS: usize = 16;
const REFERENCES: &str = "session-dedup";

#[derive(Default)]
pub(super) struct Account {
    engine: String,
    saved: usize,
    ages: bool,
    techniques: Vec<Cow<'static, str>>,
    rules: Vec<Cow<'static, str>>,
}

impl Account {
    pub(super) fn used(&mut self, technique: &'static str) {
        add_new(&mut self.techniques, [technique.into()]);
    }
}

#[derive(Default)]
pub(super) struct Tally {
    /// The tokens of the request as it came.
    pub(super) original: usize,
    accounts: Vec<Account>,
    warnings: Vec<String>,
    refused: bool,
    pointers: Vec<RawOutputPointer>,
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

impl Tally {
    /// Engines are reported in the order of their first mention here.
    pub(super) fn account(&mut self, engine: &str) -> &mut Account {
        match self.accounts.iter().position(|account| account.engine == engine) {
            Some(at) => &mut self.accounts[at],
            None => self.accounts.push_mut(Account { engine: engine.to_owned(), ..Account::default() }),
        }
    }

    pub(super) fn credit(&mut self, engine: &str, saved: usize, edit: Edit) {
        let account = self.account(engine);
        account.saved += saved;
        add_new(&mut account.techniques, edit.techniques);
        add_new(&mut account.rules, edit.rules);
        self.pointers.extend(edit.raw_output);
    }

    pub(super) fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS {
            add_new(&mut self.warnings, [warning]);
        }
    }

    pub(super) fn refuse(&mut self, engine: &str, cause: &str) {
        self.refused = true;
        self.warn(format!("{engine}: {cause}"));
    }

    /// Aging and references are made again and again, so their savings are stated, not added up.
    pub(super) fn settle(&mut self, sent: usize, aging: Option<&str>, referred: usize) {
        self.accounts.retain(|account| account.engine != REFERENCES);
        // The budget may have handed the work from one aging engine to a harder one.
        self.accounts.iter_mut().filter(|account| account.ages).for_each(|account| account.saved = 0);
        let edited: usize = self.accounts.iter().map(|account| account.saved).sum();
        if let Some(aging) = aging {
            let saved = self.original.saturating_sub(edited + referred + sent);
            let account = self.account(aging);
            (account.saved, account.ages) = (saved, true);
        }
        if referred > 0 {
            let account = self.account(REFERENCES);
            account.saved = referred;
            account.used("back-reference");
        }
    }

    pub(super) fn report(&self, added: usize, stats: &mut Stats) {
        let mut tokens = self.original;
        for account in &self.accounts {
            let after = tokens.saturating_sub(account.saved);
            add_new(&mut stats.techniques_used, account.techniques.iter().cloned());
            stats.rules_applied.extend_from_slice(&account.rules);
            stats.engine_breakdown.push(EngineStats {
                engine: account.engine.clone(),
                original_tokens: tokens,
                compressed_tokens: after,
                savings_percent: percent_saved(tokens, after),
                techniques_used: account.techniques.clone(),
                rules_applied: account.rules.clone(),
            });
            tokens = after;
        }
        (stats.original_tokens, stats.compressed_tokens) = (self.original, tokens + added);
        stats.savings_percent = percent_saved(stats.original_tokens, stats.compressed_tokens);
        stats.engine = self
            .accounts
            .iter()
            .filter(|account| account.saved > 0)
            .max_by_key(|account| account.saved)
            .map(|account| account.engine.clone());
        stats.validation_warnings.clone_from(&self.warnings);
        stats.fallback_applied = self.refused;
        stats.rtk_raw_output_pointers.clone_from(&self.pointers);
    }
}
