//! Aging: what an old block becomes, by how long ago the model last had a use for it.
//!
//! This module says what to cut. When to cut it is a matter of cost, which the pipeline decides.

mod config;
mod json;
mod lines;
mod prose;
mod summary;
mod usage;

pub use config::{AggressiveConfig, Thresholds, ToolStrategies, UltraConfig, UltraEngine};
pub(crate) use usage::{Usage, is_instruction, is_users_answer};

use super::caveman::Prose;
use super::words::Pruner;
use super::{Level, Setup, Stack, marker, overlay};
use crate::block::{Block, Kind, Prints, Role};

/// How an aged text starts. Such a text is never aged again.
pub const MARK: &str = "[COMPRESSED:aging:";

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    static K: std::sync::LazyLock<std::collections::HashMap<String, f64>> = std::sync::LazyLock::new(|| {
        std::env::vars().filter_map(|(k, v)| Some((k, v.parse().ok()?))).collect()
    });
    K.get(name).copied().unwrap_or(default)
}

/// How much of a block is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Tier {
    #[default]
    Verbatim,
    Light,
    Moderate,
    FullSummary,
    /// Only a count of lines.
    Masked,
    /// Gone with its turn.
    Pruned,
}

impl Tier {
    pub(crate) fn mark(self) -> &'static str {
        match self {
            Self::Verbatim | Self::Light => "[COMPRESSED:aging:light]",
            Self::Moderate => "[COMPRESSED:aging:moderate]",
            Self::FullSummary | Self::Masked => "[COMPRESSED:aging:fullSummary]",
            Self::Pruned => "[COMPRESSED:aging:pruned]",
        }
    }

    pub(crate) fn technique(self) -> &'static str {
        match self {
            Self::Verbatim | Self::Light => "aging:light",
            Self::Moderate => "aging:moderate",
            Self::FullSummary | Self::Masked => "aging:fullSummary",
            Self::Pruned => "aging:pruned",
        }
    }
}

/// What the conversation since a block says of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    /// Turns since the block.
    pub(crate) age: usize,
    /// Turns since any call named one of its files, or its age if that is less.
    pub(crate) idle: usize,
    /// A later read or run of the same thing has taken its place.
    pub(crate) superseded: bool,
    /// The model has changed one of its files.
    pub(crate) edited: bool,
    pub(crate) tokens: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Superseded,
    Aggressive,
    Ultra,
}

pub(crate) struct Aging {
    pub(crate) reach: Reach,
    pub(crate) config: AggressiveConfig,
    prose: Prose,
    pruner: Option<Pruner>,
}

pub(super) fn install_spent(setup: &Setup<'_>, stack: &mut Stack) -> Result<(), String> {
    install(Reach::Superseded, overlay(&setup.config.aggressive, setup.options)?, setup, stack)
}

pub(super) fn install_aggressive(setup: &Setup<'_>, stack: &mut Stack) -> Result<(), String> {
    install(Reach::Aggressive, overlay(&setup.config.aggressive, setup.options)?, setup, stack)
}

pub(super) fn install_ultra(setup: &Setup<'_>, stack: &mut Stack) -> Result<(), String> {
    let mut config = setup.config.clone();
    config.ultra = overlay(&config.ultra, setup.options)?;
    config.ultra.check().map_err(|(field, cause)| format!("{field}: {cause}"))?;
    install(Reach::Ultra, config.aggressive.clone(), &Setup { config: &config, ..*setup }, stack)
}

/// Of several aging engines in one pipeline, the hardest does the work of all.
fn install(
    reach: Reach,
    config: AggressiveConfig,
    setup: &Setup<'_>,
    stack: &mut Stack,
) -> Result<(), String> {
    config.check().map_err(|(field, cause)| format!("{field}: {cause}"))?;
    if stack.aging.as_ref().is_none_or(|aging| aging.reach < reach) {
        let pruner = (reach == Reach::Ultra).then(|| Pruner::new(setup));
        stack.aging = Some(Aging { reach, config, prose: Prose::new(setup, Level::Full)?, pruner });
    }
    Ok(())
}

impl Aging {
    pub(crate) fn id(&self) -> &'static str {
        match self.reach {
            Reach::Superseded => "read-lifecycle",
            Reach::Aggressive => "aggressive",
            Reach::Ultra => "ultra",
        }
    }

    pub(crate) fn word_scorer(&self) -> Option<&'static str> {
        self.pruner.as_ref().map(Pruner::tier)
    }

    pub(crate) fn word_scorer_fault(&self) -> Option<&'static str> {
        self.pruner.as_ref()?.fault()
    }

    /// The last tier that age alone leads to.
    pub(crate) fn last_tier(&self) -> Tier {
        if self.reach == Reach::Ultra { Tier::Masked } else { Tier::FullSummary }
    }

    /// Whether the settings let this block be aged at all.
    pub(crate) fn covers(&self, block: &Block) -> bool {
        let strategies = self.config.tool_strategies;
        !block.text().starts_with(MARK)
            && match (block.kind(), block.prints()) {
                (Kind::Text, _) => block.role() == Role::Assistant && self.reach > Reach::Superseded,
                (Kind::Result, _) if block.failed() && !strategies.error_message => false,
                (Kind::Result, Prints::File | Prints::Diff) => strategies.file_content,
                (Kind::Result, Prints::Hits) => strategies.grep_search,
                (Kind::Result, Prints::Data) => strategies.json,
                (Kind::Result, _) => strategies.shell_output,
                _ => false,
            }
    }

    pub(crate) fn tier(&self, block: &Block, standing: Standing) -> Tier {
        let Thresholds { verbatim, light, moderate, full_summary } = self.config.thresholds;
        if standing.age <= verbatim || self.reach == Reach::Superseded && !standing.superseded {
            return Tier::Verbatim;
        }
        if standing.superseded {
            return self.last_tier();
        }
        let is_view = block.kind() == Kind::Result && block.prints() == Prints::File;
        let is_long = self.config.summarizer_enabled
            && !is_view
            && standing.tokens > self.config.max_tokens_per_message;
        let turns =
            if is_view { Self::view_age(standing) } else { (standing.age as f64 * knob("OM", 1.)) as usize };
        match turns {
            turns if turns > 2 * moderate.max(full_summary) => self.last_tier(),
            turns if turns > moderate.max(full_summary) => Tier::FullSummary,
            turns if turns > light || is_long => Tier::Moderate,
            _ => Tier::Light,
        }
    }

    fn view_age(standing: Standing) -> usize {
        (standing.idle.max(standing.age / knob("HOT", 6.) as usize) as f64
            * if standing.edited { knob("VE", 1.) } else { knob("VN", 1.) }) as usize
    }

    /// Whether a block is stale enough to go with its turn.
    pub(crate) fn prunes(&self, block: &Block, standing: Standing) -> bool {
        let is_view = block.kind() == Kind::Result
            && block.prints() == Prints::File
            && standing.tokens >= 100
            && !standing.superseded;
        let is_edit = block.tool() == crate::block::Tool::Edit;
        standing.age as f64 > knob("PA", 20.)
            && (!is_view || Self::view_age(standing) as f64 > knob("PV", 40.))
            && (!is_edit || Self::view_age(standing) as f64 > knob("PE", 0.))
    }

    /// The block's text at `tier`, if that differs.
    pub(crate) fn age(&self, block: &Block, tier: Tier, superseded: bool) -> Option<String> {
        let text = block.text();
        if block.kind() == Kind::Text {
            return prose::age(self, text, tier);
        }
        if let Some(shorter) = json::shorten(block, tier) {
            return shorter;
        }
        if tier >= Tier::Masked {
            return Some(format!("{} {}", tier.mark(), marker::omitted(text.lines().count(), "")));
        }
        summary::of_result(block, tier, superseded)
    }
}
