//! The `safe` engine: tool output in a shorter form, less only what is known to be noise.

mod bookkeeping;
mod hits;
pub(super) mod json;
mod numbers;
mod prefixes;

use super::edit::Draft;
use super::{Edit, Engine, Input, Setup, Stack, terminal};
use crate::block::{Block, Kind, Prints, Tool};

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
        let block = Some(input.block).filter(|block| block.kind() == Kind::Result)?;
        let mut draft = Draft::new(block.text());
        if block.is_log() {
            draft.reformat("terminal", terminal::render);
        } else if colours_are_the_programs(block) {
            draft.reformat("terminal", terminal::strip_escapes);
        }
        if json::is_answer(block) {
            draft.reformat("json", json::compact);
        }
        if block.is_exact() {
            draft.reformat("line-numbers", |text| numbers::tighten(block, text));
            draft.reformat("grouped-hits", |text| hits::group(block, text));
        }
        if block.is_log() && block.tool() == Tool::Shell {
            draft.reformat("shared-prefix", prefixes::factor);
        }
        if let Some(wrapper) = bookkeeping::trim(block).filter(|_| !input.keep_lines) {
            draft.rewrap("wrapper", wrapper);
        }
        draft.finish()
    }
}

/// `git diff` and `grep` colour their own output; an escape that `cat` prints is the file's.
fn colours_are_the_programs(block: &Block) -> bool {
    block.tool() == Tool::Shell && matches!(block.prints(), Prints::Hits | Prints::Diff)
}
