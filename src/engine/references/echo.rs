//! A long line that stands earlier in the same output, sent as its first words.

use hashbrown::HashMap;

use super::lines::Line;
use super::{Cut, MIN_SAVED};
use crate::count_tokens;

const MARKER: &str = "[rest of line as above]";
/// The first words run to the first space after this many bytes.
const OPENING_BYTES: usize = 20;
const MIN_REST_BYTES: usize = 40;

pub(super) struct Echoes<'a> {
    block: usize,
    whole: &'a str,
    /// The one text that each opening has started so far.
    openings: HashMap<&'a str, Option<u32>>,
}

impl<'a> Echoes<'a> {
    pub(super) fn new(block: usize, whole: &'a str) -> Self {
        Self { block, whole, openings: HashMap::new() }
    }

    /// Call it for each line that no run covers, in order.
    pub(super) fn cut(&mut self, line: &Line, text: u32) -> Option<Cut> {
        let end = line.text.end as usize;
        let words = self.whole[line.text.start as usize..end].trim_start();
        let length = OPENING_BYTES + memchr::memchr2(b' ', b':', words.as_bytes().get(OPENING_BYTES..)?)? + 1;
        let (opening, rest) = words.split_at(length);
        match self.openings.try_insert(opening, Some(text)) {
            Err(mut known) if *known.entry.get() != Some(text) => _ = known.entry.insert(None),
            Err(_) if rest.len() >= MIN_REST_BYTES => {
                let saved = count_tokens(rest)
                    .checked_sub(count_tokens(MARKER))
                    .filter(|&saved| saved >= MIN_SAVED)?;
                return Some(Cut {
                    span: end - rest.len()..end,
                    marker: MARKER.into(),
                    saved,
                    lender: self.block,
                });
            }
            _ => {}
        }
        None
    }
}
