//! The `lite` mode.

use serde_json::{Value, json};
use tower_terse::{Format, Mode};

use crate::support::{in_mode, send, with_settings};

fn image(data: &str) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}})
}

#[test]
fn each_technique_is_reported_by_its_name() {
    let rule = "Answer in French, keep to three sentences, and name the file that each claim comes from.";
    let messages = json!([
        {"role": "system", "content": "Be exact."},
        {"role": "system", "content": "Be exact."},
        {"role": "user", "content": rule},
        {"role": "user", "content": rule},
        {"role": "user", "content": "one   \n\n\n\n\ntwo   \n   \n  \nthree"},
        {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "orders", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "a", "content": format!("{:#}", json!({"open": [1, 2, 3], "closed": [4, 5, 6]}))},
        {"role": "user", "content": [image("AAAA"), image("BBBB"), image("AAAA")]},
    ]);
    let (body, stats) = send(&in_mode(Mode::Lite), Format::Chat, &json!({ "messages": messages }));
    assert_eq!(
        stats.techniques_used,
        [
            "dedupSystemPrompt",
            "removeRedundantContent",
            "collapseWhitespace",
            "compressToolResults",
            "replaceImageUrls"
        ]
    );
    let contents: Vec<Value> =
        body["messages"].as_array().unwrap().iter().map(|message| message["content"].clone()).collect();
    let images = json!([image("AAAA"), image("BBBB"), {"type": "text", "text": "[1 image omitted: identical to image 1 above]"}]);
    assert_eq!(
        json!(contents),
        json!([
            "Be exact.",
            rule,
            "[same as the previous message]",
            "one\n\ntwo\n\nthree",
            null,
            r#"{"open":[1,2,3],"closed":[4,5,6]}"#,
            images
        ])
    );
}

#[test]
fn a_system_message_that_switches_back_stays() {
    let messages: Vec<Value> = ["Plan only.", "Edit freely.", "Plan only."]
        .iter()
        .flat_map(|mode| {
            [json!({"role": "system", "content": mode}), json!({"role": "user", "content": "Go"})]
        })
        .collect();
    let body = json!({ "messages": messages });
    assert_eq!(send(&in_mode(Mode::Lite), Format::Chat, &body).0, body);
}

#[test]
fn a_model_without_vision_gets_a_note_with_the_images_cache_marker() {
    let mut marked = image("AAAA");
    marked["cache_control"] = json!({"type": "ephemeral"});
    let compressor = with_settings(json!({"defaultMode": "lite", "models": {"text-*": {"vision": false}}}));
    let first_part = |model| {
        send(
            &compressor,
            Format::Anthropic,
            &json!({"model": model, "messages": [{"role": "user", "content": [marked]}]}),
        )
        .0["messages"][0]["content"][0]
            .take()
    };
    assert_eq!(
        first_part("text-1"),
        json!({"type": "text", "text": "[1 image omitted: this model has no vision]", "cache_control": {"type": "ephemeral"}})
    );
    assert_eq!(first_part("other"), marked);
}
