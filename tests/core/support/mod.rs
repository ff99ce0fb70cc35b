//! Conversations to test with, and an independent reader of what is sent.

pub mod expand;
pub mod generate;
pub mod read;
pub mod write;

use serde_json::Value;
use tower_terse::engine::{Environment, Registry};
use tower_terse::{Compressor, Config, Format, Mode, PlanResolver, Request, Stats};

pub const FORMATS: [Format; 5] =
    [Format::Chat, Format::Responses, Format::Anthropic, Format::Gemini, Format::Converse];

/// Reads none of the user's files.
pub fn compressor(config: Config) -> Compressor {
    Compressor::with_resolver(
        PlanResolver::with_environment(config, Registry::new(), Environment::default()).into(),
    )
}

pub fn in_mode(mode: Mode) -> Compressor {
    compressor(Config::default().with_mode(mode))
}

pub fn with_settings(settings: Value) -> Compressor {
    compressor(Config::from_value(settings).unwrap().config)
}

pub fn send(compressor: &Compressor, format: Format, body: &Value) -> (Value, Stats) {
    let compressed = compressor.compress_request(&Request::new(format), body.to_string());
    (serde_json::from_slice(&compressed.body).unwrap(), compressed.stats)
}
