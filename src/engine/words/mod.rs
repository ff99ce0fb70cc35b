//! Prunes the words of prose that say least, for `ultra`.

mod heuristic;
#[cfg(feature = "slm")]
mod model;
#[cfg(feature = "slm")]
mod slm;

use std::ops::Range;

#[cfg(feature = "slm")]
pub use slm::{Slm, SlmError, Verdict};

use super::Setup;
use super::aging::{UltraConfig, UltraEngine};
use super::caveman::{Rewriter, Survey, Surveyor, validate_compression};
use crate::{Config, count_tokens};

enum Tier {
    Heuristic,
    #[cfg(feature = "slm")]
    Slm(&'static Slm),
    /// The settings ask for the model, which is not to be had.
    Fallback,
}

impl Tier {
    /// Blocks while the model loads. The answer never changes within a process.
    fn settle(engine: UltraEngine, _config: &UltraConfig) -> Self {
        match engine {
            UltraEngine::Heuristic => Self::Heuristic,
            #[cfg(feature = "slm")]
            UltraEngine::Slm => {
                model::settle(_config.model_path.as_deref()).map_or(Self::Fallback, Self::Slm)
            }
            #[cfg(not(feature = "slm"))]
            UltraEngine::Slm => {
                static WARNING: std::sync::Once = std::sync::Once::new();
                WARNING.call_once(|| {
                    tracing::warn!("`ultraEngine` is `slm`, but this build lacks that feature")
                });
                Self::Fallback
            }
        }
    }
}

/// Starts to load the model, if the settings ask for that. A request that needs it sooner waits.
pub(crate) fn prewarm(config: &Config) {
    if config.ultra_slm_prewarm && config.ultra_engine == UltraEngine::Slm {
        let ultra = config.ultra.clone();
        std::thread::spawn(move || Tier::settle(UltraEngine::Slm, &ultra));
    }
}

pub(in crate::engine) struct Pruner {
    /// `None` if a bad `preservePatterns` entry leaves it unknown what may be pruned.
    surveyor: Option<Surveyor>,
    engine: UltraEngine,
    config: UltraConfig,
}

impl Pruner {
    /// It loads nothing, since settings are checked by building their engines.
    pub(in crate::engine) fn new(setup: &Setup<'_>) -> Self {
        Self {
            surveyor: Surveyor::new(setup, &setup.config.caveman_config).ok(),
            engine: setup.config.ultra_engine,
            config: setup.config.ultra.clone(),
        }
    }

    /// What scores the words, as the stats name it.
    pub(in crate::engine) fn tier(&self) -> &'static str {
        match Tier::settle(self.engine, &self.config) {
            Tier::Heuristic => "heuristic",
            #[cfg(feature = "slm")]
            Tier::Slm(_) => "slm",
            Tier::Fallback => "heuristic-fallback",
        }
    }

    /// The text without its weakest words, if any could go and the result is valid.
    pub(in crate::engine) fn prune(&self, text: &str) -> Option<String> {
        let least = self.config.max_tokens_per_message;
        if least > 0 && count_tokens(text) < least {
            return None;
        }
        let survey = self.surveyor.as_ref()?.survey(text).filter(Survey::knows_meaning)?;
        let mut rewriter = Rewriter::new(text);
        for word in self.weakest(text, &survey) {
            if let Some(limit) = survey.prose_end(&word)
                && survey.keeps_meaning(text, &word, "")
                && rewriter.advance(word.start)
            {
                rewriter.cut(word, "", limit);
            }
        }
        rewriter.finish().filter(|pruned| validate_compression(text, pruned).is_ok())
    }

    fn weakest(&self, text: &str, survey: &Survey<'_>) -> Vec<Range<usize>> {
        let config = &self.config;
        match Tier::settle(self.engine, config) {
            #[cfg(feature = "slm")]
            Tier::Slm(slm)
                if survey.prose.iter().map(Range::len).sum::<usize>() <= model::MAX_PROSE_BYTES =>
            {
                model::weakest(slm, text, survey, config.compression_rate)
            }
            Tier::Fallback if config.slm_fallback_to_aggressive && config.model_path.is_some() => Vec::new(),
            _ => heuristic::weakest(text, survey, config),
        }
    }
}
