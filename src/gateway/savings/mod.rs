//! What requests cost, as providers report it, and what compression saved, as estimated.

mod framing;
mod holdout;
mod ledger;
mod prices;
mod record;
mod report;
mod sums;
mod usage;

pub(super) use holdout::{Sample, is_held_out};
pub(super) use ledger::{Batch, Facet, Ledger, RECENT_KEPT};
pub(super) use prices::{Price, Prices, built_in_prices};
pub(super) use record::Record;
pub(super) use report::Report;
pub(super) use sums::Sums;
pub use usage::{Usage, UsageReader};
