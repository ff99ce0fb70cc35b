//! Any commands with any output: a byte for the mode, then the two in turn, with NUL between.
#![no_main]

mod oracle;

use serde_json::{Value, json};
use tower_terse::Format;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&mode, rest)) = input.split_first() else { return };
    let text = String::from_utf8_lossy(rest);
    let pieces: Vec<&str> = text.split('\0').collect();
    let mut messages = vec![json!({"role": "user", "content": "go"})];
    let (mut last, mut steps) = (Vec::new(), 0);
    for (at, pair) in pieces.chunks_exact(2).take(8).enumerate() {
        let call = json!({"type": "tool_use", "id": at, "name": "bash", "input": {"command": pair[0]}});
        messages.push(json!({"role": "assistant", "content": [call]}));
        messages.push(json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": at, "content": pair[1]}]}));
        let body = json!({"model": "m", "messages": messages}).to_string();
        let compressed = oracle::compress(mode, Format::Anthropic, body.as_bytes());
        let sent: Vec<Value> = serde_json::from_slice::<Value>(&compressed.body).unwrap()["messages"]
            .as_array()
            .unwrap()
            .clone();
        assert!(sent.starts_with(&last) || compressed.stats.aging_steps > steps, "the prefix changed");
        assert_eq!(sent[sent.len() - 2], messages[messages.len() - 2], "the call changed");
        let result = sent[sent.len() - 1]["content"][0]["content"].as_str().unwrap();
        assert!(result == pair[1] || !result.trim().is_empty(), "a result was emptied");
        (last, steps) = (sent, compressed.stats.aging_steps);
    }
});
