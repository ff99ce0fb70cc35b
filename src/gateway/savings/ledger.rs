//! Adds requests up in memory, and writes the sums to the database in batches.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use quick_cache::sync::Cache;

use super::{Prices, Record, Sums};
use crate::gateway::now;
use crate::gateway::store::Store;

/// The span that one row of sums covers, in milliseconds.
pub(super) const PERIOD: i64 = 5 * 60_000;
/// How many of the latest requests the database keeps.
pub(in crate::gateway) const RECENT_KEPT: usize = 1000;
/// How many of them one batch holds. Under heavy load the list is a sample; the sums stay whole.
const RECENT_PER_BATCH: usize = 100;
/// What may wait while the database is away. Later requests are left out of the figures.
const MAX_ROWS: usize = 20_000;
/// Past this many rows, further models count as one, since clients choose those names.
const MAX_MODEL_ROWS: usize = MAX_ROWS / 2;
/// Keeps a backlog's transactions well within their time limit.
const ROWS_PER_WRITE: usize = 500;

/// What sums are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::gateway) enum Facet {
    Mode,
    Source,
    Model,
    Engine,
    Combo,
}

impl Facet {
    pub(in crate::gateway) fn as_str(self) -> &'static str {
        ["mode", "source", "model", "engine", "combo"][self as usize]
    }
}

/// What is not in the database yet.
#[derive(Default)]
pub(in crate::gateway) struct Batch {
    pub(in crate::gateway) sums: BTreeMap<(Facet, i64, String), Sums>,
    /// Dollars, by conversation and whether it is held out.
    pub(in crate::gateway) conversations: BTreeMap<(i64, bool), f64>,
    pub(in crate::gateway) recent: VecDeque<Record>,
}

impl Batch {
    fn rows(&self) -> usize {
        self.sums.len() + self.conversations.len()
    }

    fn add(&mut self, record: Record) {
        if !record.count_only && self.rows() < MAX_ROWS {
            self.add_sums(&record);
        }
        self.recent.push_front(record);
        self.recent.truncate(RECENT_PER_BATCH);
    }

    fn add_sums(&mut self, record: &Record) {
        let (stats, sums) = (&record.stats, Sums::from(record));
        let model =
            if self.rows() < MAX_MODEL_ROWS { stats.model.as_deref().unwrap_or("unknown") } else { "other" };
        let period = record.finished / 1000 / PERIOD * PERIOD;
        let mut add = |facet, name: &str, sums: &Sums| {
            // PostgreSQL's text cannot hold a NUL.
            self.sums.entry((facet, period, name.replace('\0', ""))).or_default().add(sums);
        };
        add(Facet::Mode, stats.mode.as_str(), &sums);
        add(Facet::Source, stats.source.as_str(), &sums);
        add(Facet::Model, model, &sums);
        if let Some(combo) = &stats.compression_combo_id {
            add(Facet::Combo, combo, &sums);
        }
        for engine in stats.engine_breakdown.iter().filter(|_| record.is_billed()) {
            let saved = engine.original_tokens as f64 - engine.compressed_tokens as f64;
            add(Facet::Engine, &engine.engine, &sums.share(saved));
        }
        if let Some((key, cost)) = record.conversation.zip(record.held_out).zip(record.cost) {
            *self.conversations.entry(key).or_default() += cost.total();
        }
    }

    fn take_some(&mut self) -> Self {
        Self {
            sums: std::iter::from_fn(|| self.sums.pop_first()).take(ROWS_PER_WRITE).collect(),
            conversations: std::iter::from_fn(|| self.conversations.pop_first())
                .take(ROWS_PER_WRITE)
                .collect(),
            recent: std::mem::take(&mut self.recent),
        }
    }

    fn put_back(&mut self, older: Self) {
        older.sums.into_iter().for_each(|(key, sums)| self.sums.entry(key).or_default().add(&sums));
        older
            .conversations
            .into_iter()
            .for_each(|(key, usd)| *self.conversations.entry(key).or_default() += usd);
        self.recent.extend(older.recent);
        self.recent.truncate(RECENT_PER_BATCH);
    }
}

pub(in crate::gateway) struct Ledger {
    store: Store,
    pending: Mutex<Batch>,
    writing: tokio::sync::Mutex<()>,
    /// Each conversation's aging steps at its last turn.
    steps: Cache<i64, usize>,
    expired_at: AtomicI64,
}

/// Rows on their way to the database. They go back if the write fails or its task is dropped.
struct Unwritten<'a>(&'a Ledger, Batch);

impl Drop for Unwritten<'_> {
    fn drop(&mut self) {
        self.0.pending().put_back(std::mem::take(&mut self.1));
    }
}

impl Ledger {
    pub(in crate::gateway) fn new(store: Store) -> Self {
        let (pending, writing, expired_at) = Default::default();
        Self { store, pending, writing, expired_at, steps: Cache::new(10_000) }
    }

    fn pending(&self) -> MutexGuard<'_, Batch> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fills in the record's cost and saving. A step that this process has not seen counts as new.
    pub(in crate::gateway) fn price(&self, record: &mut Record, prices: &Prices) {
        let steps = record.stats.aging_steps;
        let conversation = record.conversation.filter(|_| steps > 0 && record.is_billed());
        let is_new = steps > 0 && conversation.and_then(|id| self.steps.get(&id)) != Some(steps);
        if let Some(id) = conversation {
            self.steps.insert(id, steps);
        }
        record.price(prices, is_new);
    }

    pub(in crate::gateway) fn add(&self, record: Record) {
        self.pending().add(record);
    }

    /// Writes what waits. If the database fails, it waits on.
    pub(in crate::gateway) async fn flush(&self) {
        let _writing = self.writing.lock().await;
        loop {
            let mut taken = Unwritten(self, self.pending().take_some());
            let rows = taken.1.rows();
            if rows + taken.1.recent.len() == 0 || self.store.add(&taken.1).await.is_err() {
                return;
            }
            taken.1 = Batch::default();
            if rows < ROWS_PER_WRITE {
                return;
            }
        }
    }

    /// Removes old figures, at most once a minute.
    pub(in crate::gateway) async fn expire(&self, retention_days: u32) {
        if now() - self.expired_at.load(Ordering::Relaxed) > 60_000 {
            self.expired_at.store(now(), Ordering::Relaxed);
            _ = self.store.expire(now() - i64::from(retention_days) * 86_400_000).await;
        }
    }
}
