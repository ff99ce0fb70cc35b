//! The `safe` engine.
use super::edit::Draft;
use super::{Edit, Engine, Input, Setup, Stack, terminal};
struct Safe;
pub(super) fn install(_: &Setup<'_>, stack: &mut Stack) -> Result<(), String> {
    stack.push(Safe);
    stack.references = true;
    Ok(())
}
impl Engine for Safe {
    fn id(&self) -> &str {
        "safe"
    }
    fn rewrite(&self, input: &Input<'_>) -> Option<Edit> {
        let mut draft = Draft::new(input.text());
        if input.block.is_log() {
            draft.reformat("terminal", terminal::render);
        }
        draft.finish()
    }
}
