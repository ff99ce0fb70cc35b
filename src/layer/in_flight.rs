//! The limit on the bytes of all bodies in flight.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::refusal::Refusal;

#[derive(Debug)]
pub(super) struct InFlight {
    limit: usize,
    used: AtomicUsize,
}

impl InFlight {
    pub(super) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0) })
    }

    pub(super) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }
}

/// One request's bytes, given back when it is dropped.
pub(super) struct Share {
    total: Arc<InFlight>,
    bytes: usize,
}

impl Share {
    pub(super) fn of(total: &Arc<InFlight>) -> Self {
        Self { total: total.clone(), bytes: 0 }
    }

    /// A request that is alone always fits: waiting would not help it.
    fn after(&self, used: usize, more: usize) -> Option<usize> {
        used.checked_add(more).filter(|sum| *sum <= self.total.limit || used == self.bytes)
    }

    /// Checks for room without taking it, so that a client holds only as much as it has sent.
    pub(super) fn expect(&self, more: usize) -> Result<(), Refusal> {
        self.after(self.total.used(), more).map(drop).ok_or(Refusal::Busy(self.total.limit))
    }

    pub(super) fn grow(&mut self, more: usize) -> Result<(), Refusal> {
        let taken = self.total.used.fetch_update(Relaxed, Relaxed, |used| self.after(used, more));
        taken.map(|_| self.bytes += more).map_err(|_| Refusal::Busy(self.total.limit))
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.total.used.fetch_sub(self.bytes, Relaxed);
    }
}
