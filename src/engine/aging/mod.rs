//! Aging.
mod config;
use super::{Setup, Stack};
pub use config::{AggressiveConfig, Thresholds, ToolStrategies, UltraConfig, UltraEngine};
pub(crate) struct Aging;
pub(super) fn install_spent(_: &Setup<'_>, _: &mut Stack) -> Result<(), String> {
    Ok(())
}
pub(super) use install_spent as install_aggressive;
pub(super) use install_spent as install_ultra;
