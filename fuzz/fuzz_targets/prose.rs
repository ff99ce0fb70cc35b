//! Any text as a user's message: what is sent passes validation.
#![no_main]

mod oracle;

use serde_json::{Value, json};
use tower_terse::engine::caveman::validate_compression;
use tower_terse::{Format, Mode};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let body = json!({"messages": [{"role": "user", "content": text}]}).to_string();
    oracle::compress(Mode::Lite as u8, Format::Chat, body.as_bytes());
    let sent: Value =
        serde_json::from_slice(&oracle::compress(Mode::Standard as u8, Format::Chat, body.as_bytes()).body)
            .unwrap();
    let sent = sent["messages"][0]["content"].as_str().unwrap();
    assert!(sent == text || validate_compression(text, sent).is_ok());
});
