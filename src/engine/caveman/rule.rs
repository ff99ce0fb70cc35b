//! What built-in and imported prose rules have in common.

use serde::{Deserialize, Serialize};

use crate::block::Role;
use crate::engine::Level;

/// Whose prose a rule is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Context {
    /// Anyone's.
    #[default]
    All,
    /// The user's.
    User,
    /// A system prompt's.
    System,
    /// The model's.
    Assistant,
}

impl Context {
    pub(super) fn includes(self, role: Role) -> bool {
        matches!(
            (self, role),
            (Self::All, _)
                | (Self::User, Role::User)
                | (Self::System, Role::System)
                | (Self::Assistant, Role::Assistant)
        )
    }
}

/// What sort of wording a rule shortens. It only groups rules in listings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// Courtesies and empty words.
    #[default]
    Filler,
    /// Lead-ins that set the scene.
    Context,
    /// Long ways to say a short thing.
    Structural,
    /// Things said twice.
    Dedup,
    /// Grammar that a model does without.
    Terse,
    /// Telegraphic style.
    Ultra,
}

/// A prose rule as listings show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RuleInfo {
    /// The name that `skipRules` and the stats use.
    pub name: String,
    /// The language of its pack.
    pub language: String,
    /// What sort of wording it shortens.
    pub category: Category,
    /// Whose prose it is for.
    pub context: Context,
    /// The lowest intensity at which it applies.
    pub min_intensity: Level,
    /// What it does.
    pub description: String,
    /// False for a rule from the user's data folder.
    pub built_in: bool,
}
