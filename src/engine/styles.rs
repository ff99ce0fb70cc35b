//! Output styles: a system instruction that makes the model's answers shorter.

use serde::{Deserialize, Serialize};

use super::Level;
use super::caveman::LanguageConfig;

/// The first line of the instruction. A request that has it gets no second one.
pub const MARKER: &str = "[OmniRoute Output Styles]";

/// A style that the settings switch on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutputStyle {
    /// The style's id in the catalogue.
    pub id: String,
    /// How strongly it is worded.
    #[serde(default)]
    pub level: Level,
}

/// The instruction for these styles, or `None` if none of them applies.
pub(crate) fn instruction(
    _styles: &[OutputStyle],
    _language: &LanguageConfig,
    _first_user_text: &str,
) -> Option<String> {
    None
}
