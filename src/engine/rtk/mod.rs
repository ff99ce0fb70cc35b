//! RTK: filtering of command output that knows the command.

mod config;

pub use config::{Retention, RtkConfig, RtkIntensity};
