//! Runs one engine on one block, and keeps its edit only if it is sound and saves tokens.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::tally::Tally;
use crate::block::{Block, Kind, Role};
use crate::count_tokens;
use crate::engine::{Change, Edit, Engine, Input};

/// An edit that passed.
pub(super) struct Accepted {
    /// The new block; `None` to remove it.
    pub(super) block: Option<Block>,
    pub(super) tokens: usize,
    pub(super) edit: Edit,
}

/// `tokens` is the size of the block's text with its wrapper.
pub(super) fn run(
    engine: &dyn Engine,
    input: &Input<'_>,
    tokens: usize,
    preserve_system: bool,
    tally: &mut Tally,
) -> Option<Accepted> {
    let block = input.block;
    let Ok(edit) = catch_unwind(AssertUnwindSafe(|| engine.rewrite(input))) else {
        tally.refuse(engine.id(), "panicked");
        return None;
    };
    let mut edit = edit.filter(|edit| !(edit.lossy && input.keep_lines))?;
    match std::mem::replace(&mut edit.change, Change::Remove) {
        Change::Rejected(cause) => {
            tally.refuse(engine.id(), &cause);
            None
        }
        Change::Remove => Some(Accepted { block: None, tokens: 0, edit }),
        Change::Text(_) if preserve_system && block.role() == Role::System => None,
        Change::Text(text) if text.trim().is_empty() && (edit.wrapper.is_none() || text != block.text()) => {
            None
        }
        Change::Text(text) => {
            let block = block
                .with_text(text, edit.wrapper.as_ref().map(|(head, tail)| (head.as_str(), tail.as_str())));
            let after = count_tokens(block.whole());
            // An image's tokens are not counted, but any note is cheaper.
            (after < tokens || block.kind() == Kind::Image).then_some(Accepted {
                block: Some(block),
                tokens: after,
                edit,
            })
        }
    }
}
