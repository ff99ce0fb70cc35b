//! How hard an engine works.

use serde::{Deserialize, Serialize};

/// An intensity in a pipeline step. RTK and Caveman name their three differently; each takes the
/// other's names too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Intensity {
    Minimal,
    Standard,
    Aggressive,
    Lite,
    Full,
    Ultra,
}

/// The intensity of Caveman, of one of its rules, or of an output style.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The gentlest.
    Lite,
    /// The usual.
    #[default]
    Full,
    /// The hardest.
    Ultra,
}

impl From<Intensity> for Level {
    fn from(intensity: Intensity) -> Self {
        match intensity {
            Intensity::Minimal | Intensity::Lite => Self::Lite,
            Intensity::Standard | Intensity::Full => Self::Full,
            Intensity::Aggressive | Intensity::Ultra => Self::Ultra,
        }
    }
}
