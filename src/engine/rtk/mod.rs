//! RTK: filtering of command output that knows the command.

mod builtin;
mod config;
mod lines;
mod noise;
mod repeats;

pub use config::{Retention, RtkConfig, RtkIntensity};
pub(in crate::engine) use noise::KnownNoise;
pub(in crate::engine) use repeats::fold_repeats;
