//! Prices requests, and writes their sums to the database in batches.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use quick_cache::sync::Cache;

use super::batch::{Batch, ROWS_PER_WRITE};
use super::{Prices, Record};
use crate::gateway::now;
use crate::gateway::store::Store;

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
