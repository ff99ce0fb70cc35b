//! The `lite` engine.
use super::{Setup, Stack};
pub(super) fn install(_: &Setup<'_>, _: &mut Stack) -> Result<(), String> {
    Ok(())
}
