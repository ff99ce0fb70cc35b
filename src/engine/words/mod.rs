//! Prunes the words of prose that say least, for `ultra`.

mod heuristic;

use super::Setup;
use super::aging::{UltraConfig, UltraEngine};
use super::caveman::{Rewriter, Surveyor, validate_compression};
use crate::count_tokens;

enum Tier {
    Heuristic,
    /// The settings ask for the model, which could not be loaded.
    Fallback,
}

pub(in crate::engine) struct Pruner {
    /// `None` if nothing is to be pruned.
    surveyor: Option<Surveyor>,
    config: UltraConfig,
    tier: Tier,
}

impl Pruner {
    pub(in crate::engine) fn new(setup: &Setup<'_>) -> Self {
        let tier = match setup.config.ultra_engine {
            UltraEngine::Heuristic => Tier::Heuristic,
            UltraEngine::Slm => Tier::Fallback,
        };
        let surveyor = Surveyor::new(setup, &setup.config.caveman_config).ok();
        Self { surveyor, config: setup.config.ultra.clone(), tier }
    }

    /// What scores the words, as the stats name it.
    pub(in crate::engine) fn tier(&self) -> &'static str {
        match self.tier {
            Tier::Heuristic => "heuristic",
            Tier::Fallback => "heuristic-fallback",
        }
    }

    /// The text without its weakest words, if any could go and the result is valid.
    pub(in crate::engine) fn prune(&self, text: &str) -> Option<String> {
        if count_tokens(text) < self.config.max_tokens_per_message {
            return None;
        }
        let survey = self.surveyor.as_ref()?.survey(text).filter(|survey| survey.knows_meaning())?;
        let mut rewriter = Rewriter::new(text);
        for word in heuristic::weakest(text, &survey, &self.config) {
            if let Some(limit) = survey.prose_end(&word)
                && survey.keeps_meaning(text, &word, "")
                && rewriter.advance(word.start)
            {
                rewriter.cut(word, "", limit);
            }
        }
        rewriter.finish().filter(|pruned| validate_compression(text, pruned).is_ok())
    }
}
