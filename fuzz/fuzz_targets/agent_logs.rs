//! Any bytes as an agent's log: each conversation in it makes a request that is JSON.
#![no_main]
#![allow(dead_code)]

#[path = "../../src/bin/terse/replay"]
mod replay {
    mod conversation;
    mod item;
    mod logs;

    pub fn requests(log: &[u8]) -> Vec<String> {
        logs::parse(log).conversations.iter().map(|conversation| conversation.last_request()).collect()
    }
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    for request in replay::requests(log) {
        assert!(serde_json::from_str::<serde::de::IgnoredAny>(&request).is_ok());
    }
});
