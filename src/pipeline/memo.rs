//! The sessions of recent conversations, bounded by bytes.

use std::sync::{Arc, Mutex, PoisonError};

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};

use super::session::Session;

type Entry = (Arc<Mutex<Session>>, usize);

#[derive(Clone)]
struct BySize;

impl Weighter<blake3::Hash, Entry> for BySize {
    fn weight(&self, _: &blake3::Hash, (_, bytes): &Entry) -> u64 {
        *bytes as u64
    }
}

pub(super) struct Memo(Cache<blake3::Hash, Entry, BySize>);

impl Memo {
    pub(super) fn new(bytes: usize) -> Self {
        // One shard, so that one long conversation may take the whole allowance.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(1024)
            .weight_capacity(bytes as u64)
            .build()
            .expect("all options are set");
        Self(Cache::with_options(options, BySize, DefaultHashBuilder::default(), DefaultLifecycle::default()))
    }

    /// Gives `turn` the session under `key`, or an empty one, and keeps the one it returns.
    /// Turns of one conversation wait for each other, which is never slower than starting over.
    pub(super) fn with<T, E>(
        &self,
        key: blake3::Hash,
        turn: impl FnOnce(Session) -> Result<(Session, T), E>,
    ) -> Result<T, E> {
        let shared = self.0.get(&key).map(|(shared, _)| shared).unwrap_or_default();
        let mut session = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let (next, answer) = turn(std::mem::take(&mut session))?;
        *session = next;
        self.0.insert(key, (shared.clone(), session.bytes()));
        Ok(answer)
    }
}
