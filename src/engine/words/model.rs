//! The model that scores words, settled once for each process so that no conversation's bytes change.

use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::Slm;
use crate::engine::caveman::Survey;

/// The model reads some hundreds of tokens a second, so longer prose goes to the heuristic.
pub(super) const MAX_PROSE_BYTES: usize = 16 << 10;
/// A protected part that is longer is hidden from the model. Shorter ones are its context.
const MAX_CONTEXT_BYTES: usize = 64;

type Slot = OnceLock<Result<Slm, String>>;

/// The model from this folder, or from the hub. The first call loads it, and others wait for that.
pub(super) fn settle(folder: Option<&str>) -> &'static Result<Slm, String> {
    static SLOTS: Mutex<Vec<(Option<String>, &Slot)>> = Mutex::new(Vec::new());
    let slot = {
        let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
        match slots.iter().find(|(source, _)| source.as_deref() == folder) {
            Some(&(_, slot)) => slot,
            None => slots.push_mut((folder.map(Into::into), Box::leak(Box::default()))).1,
        }
    };
    slot.get_or_init(|| Slm::load(folder.map(Path::new)).map_err(super::unavailable))
}

/// The words that the model keeps no part of, in order.
pub(super) fn weakest(slm: &Slm, text: &str, survey: &Survey<'_>, rate: f64) -> Vec<Range<usize>> {
    let mut shown = String::with_capacity(text.len());
    for prose in &survey.prose {
        let protected = &text[shown.len()..prose.start];
        if protected.len() <= MAX_CONTEXT_BYTES {
            shown.push_str(protected);
        } else {
            shown.extend(std::iter::repeat_n(' ', protected.len()));
        }
        shown.push_str(&text[prose.clone()]);
    }
    let Ok(mut kept) =
        slm.judge(&shown, rate).inspect_err(|error| tracing::warn!("the model failed: {error}"))
    else {
        return Vec::new();
    };
    kept.retain(|verdict| verdict.kept);
    let is_dropped = |word: &Range<usize>| {
        let next = kept.partition_point(|verdict| verdict.range.end <= word.start);
        kept.get(next).is_none_or(|verdict| verdict.range.start >= word.end)
    };
    survey.words(text).filter(is_dropped).collect()
}
