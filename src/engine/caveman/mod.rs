//! Caveman: rules that shorten prose, and line rules for tool output.

mod config;

pub use config::{CavemanConfig, LanguageConfig};
