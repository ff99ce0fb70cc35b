//! Replays one conversation, turn by turn, in each mode.

use std::sync::Arc;

use tower_terse::{Compressor, PlanResolver, Request};

use super::bill::{Cache, Segments, Usage};
use super::conversation::Conversation;
use super::quotes;

/// One conversation in one mode.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub(super) before: Usage,
    pub(super) after: Usage,
    pub(super) turns: usize,
    pub(super) quotes: usize,
    pub(super) quotes_kept: usize,
    pub(super) words: usize,
    pub(super) words_kept: usize,
}

/// An outcome for each resolver.
pub(super) fn replay(
    conversation: &Conversation,
    resolvers: &[Arc<PlanResolver>],
) -> serde_json::Result<Vec<Outcome>> {
    let quotes = quotes::by_turn(&conversation.items);
    let request = Request::new(conversation.endpoint.clone());
    let mut segments = Segments::default();

    let original = segments.of(conversation.last_request().as_bytes())?;
    let words = quotes::words(original.iter().map(|segment| &*segment.text));
    let (mut plain, last_turn) = (Cache::default(), conversation.turns.last().copied().unwrap_or(0));
    for turn in &conversation.turns {
        plain.receive(&original[..original.len() - (last_turn - turn)]);
    }

    let in_mode = |resolver: &Arc<PlanResolver>| {
        // A memo of its own, which ends with the conversation.
        let compressor = Compressor::with_resolver(resolver.clone());
        let (mut cache, mut sent) = (Cache::default(), Vec::new());
        let mut outcome =
            Outcome { before: plain.usage, turns: conversation.turns.len(), ..Outcome::default() };
        for turn in &conversation.turns {
            sent = segments.of(&compressor.compress_request(&request, conversation.request(*turn)).body)?;
            cache.receive(&sent);
            for quote in quotes.get(turn).into_iter().flatten() {
                outcome.quotes += 1;
                outcome.quotes_kept +=
                    usize::from(sent.iter().rev().any(|segment| segment.text.contains(quote)));
            }
        }
        let words_kept =
            quotes::words(sent.iter().map(|segment| &*segment.text)).intersection(&words).count();
        Ok(Outcome { after: cache.usage, words: words.len(), words_kept, ..outcome })
    };
    resolvers.iter().map(in_mode).collect()
}
