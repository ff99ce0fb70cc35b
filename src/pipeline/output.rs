//! Writes a run's edits into the request.

use std::ops::Range;

use bytes::Bytes;

use super::run::Run;
use crate::block::{Block, Kind};
use crate::engine::references::Cut;
use crate::json::write_escaped;
use crate::wire::{Insertion, Item, Splice, Transcript};

impl Run {
    /// `previous` is the last turn's output, which holds most edits already encoded.
    pub(super) fn write(
        &mut self,
        transcript: &Transcript,
        previous: Option<&[u8]>,
        insertions: Vec<Insertion>,
    ) -> Bytes {
        let mut splice = Splice::new(&transcript.body, insertions);
        let system_blocks = 0..self.items.first().map_or(self.ledger.blocks.len(), |first| first.start);
        // The system prompt may stand before or after the history.
        let mut system = transcript.envelope.system.as_ref();
        for (at, item) in transcript.items.iter().enumerate() {
            if let Some(system) = system.take_if(|system| system.span.start < item.span.start) {
                self.write_item(&mut splice, system, system_blocks.clone(), previous);
            }
            let blocks = self.items[at].clone();
            if at > 0 && self.ledger.slots[blocks.clone()].first().is_some_and(|slot| slot.removed) {
                splice.replace(transcript.items[at - 1].span.end..item.span.end, |_| {});
            } else {
                self.write_item(&mut splice, item, blocks, previous);
            }
        }
        if let Some(system) = system {
            self.write_item(&mut splice, system, system_blocks, previous);
        }
        splice.finish()
    }

    fn write_item(
        &mut self,
        splice: &mut Splice<'_>,
        item: &Item,
        blocks: Range<usize>,
        previous: Option<&[u8]>,
    ) {
        let changed = |at: &usize| self.ledger.slots[*at].is_changed();
        let mut order: Vec<usize> = blocks.clone().filter(changed).collect();
        // Parts are in the order of their meaning, which JSON keys need not follow.
        order.sort_by_key(|at| item.parts[at - blocks.start].value.start);
        for at in order {
            let (part, block) = (&item.parts[at - blocks.start], self.ledger.block(at));
            if block.kind() == Kind::Image {
                splice.replace_image(self.policy.terms.format, item.span.start, part, block.text());
                continue;
            }
            let slot = &self.ledger.slots[at];
            let contents = item.span.start + part.value.start + 1..item.span.start + part.value.end - 1;
            let written =
                splice.replace(contents, |out| match (previous.zip(slot.written.clone()), &slot.nesting) {
                    (Some((previous, span)), _) => out.extend_from_slice(&previous[span]),
                    (None, None) => write_text(out, block, &slot.cuts),
                    (None, Some(nesting)) => {
                        let mut inner = Vec::new();
                        write_text(&mut inner, block, &slot.cuts);
                        [&nesting.0, &*String::from_utf8_lossy(&inner), &nesting.1]
                            .into_iter()
                            .for_each(|piece| write_escaped(out, piece));
                    }
                });
            self.ledger.slots[at].written = Some(written);
        }
    }
}

fn write_text(out: &mut Vec<u8>, block: &Block, cuts: &[Cut]) {
    let mut done = 0;
    for cut in cuts {
        write_escaped(out, &block.whole()[done..cut.span.start]);
        write_escaped(out, &cut.marker);
        done = cut.span.end;
    }
    write_escaped(out, &block.whole()[done..]);
}
