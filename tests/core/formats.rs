//! The corners of each wire format, and bodies that cannot be read.

use serde_json::{Value, json};
use tower_terse::{Format, Mode, Reason};

use crate::support::generate::{read, source, test_run};
use crate::support::read::calls;
use crate::support::write::{Exchange, request};
use crate::support::{in_mode, send};

fn sent(path: &str, body: &Value) -> Value {
    serde_json::from_slice(&in_mode(Mode::Safe).compress(path, body.to_string()).body).unwrap()
}

#[test]
fn wrapped_and_cloud_forms_are_rewritten_like_the_plain_ones() {
    let turns = [test_run(80, true).into()];
    type Wrap = fn(Value) -> Value;
    let cases: [(Format, &str, Wrap); 6] = [
        (
            Format::Gemini,
            "/v1internal:streamGenerateContent",
            |body| json!({"model": "gemini-2.5-pro", "request": body, "project": "p"}),
        ),
        (Format::Gemini, "/v1beta/models/m:countTokens", |body| json!({"generateContentRequest": body})),
        (Format::Gemini, "/v1beta/models/m:generateContent", |body| {
            body.to_string()
                .replace("functionCall", "function_call")
                .replace("functionResponse", "function_response")
                .parse()
                .unwrap()
        }),
        (Format::Converse, "/model/m/count-tokens", |body| json!({"input": {"converse": body}})),
        (Format::Anthropic, "/model/anthropic.claude-x/invoke", |body| body),
        (Format::Responses, "/v1/responses/compact", |body| body),
    ];
    for (format, path, wrap) in cases {
        let plain = request(format, &turns);
        let (expected, stats) = send(&in_mode(Mode::Safe), format, &plain);
        assert!(stats.savings_percent > 50.0);
        assert_eq!(sent(path, &wrap(plain)), wrap(expected), "{path}");
    }
}

#[test]
fn output_is_found_in_shell_items_nested_json_and_user_messages() {
    let output = test_run(80, false).result;
    let nested = json!({"output": output, "metadata": {"exit_code": 0}}).to_string();
    let body = json!({"input": [
        {"type": "local_shell_call", "call_id": "a", "action": {"command": ["bash", "-lc", "cargo test"]}},
        {"type": "local_shell_call_output", "id": "a", "output": nested},
        {"type": "shell_call", "call_id": "b", "action": {"commands": ["cargo test -q"]}},
        {"type": "shell_call_output", "call_id": "b", "output": [{"stderr": output, "stdout": output.replace("orders", "fees"), "outcome": {"exit_code": 0}}]},
        {"role": "assistant", "content": "Next:\n```bash\ncargo test --all\n```"},
        {"role": "user", "content": format!("<returncode>0</returncode>\n<output>\n{}\n</output>", test_run(90, false).result)},
    ], "truncation": "auto"});
    let input = &sent("/v1/responses", &body)["input"];
    let inner: Value = input[1]["output"].as_str().unwrap().parse().unwrap();
    assert_eq!(inner["metadata"], json!({"exit_code": 0}));
    for text in [
        &inner["output"],
        &input[3]["output"][0]["stdout"],
        &input[3]["output"][0]["stderr"],
        &input[5]["content"],
    ] {
        assert!(text.as_str().unwrap().contains("0 scattered passing-test lines omitted]"), "{text}");
    }
    assert!(input[5]["content"].as_str().unwrap().ends_with("\n</output>"));
}

#[test]
fn no_reference_points_at_what_the_server_may_drop() {
    let turns = [read(0, 0, 0).into(), Exchange::shell("true", "").into(), read(0, 0, 0).into()];
    let refers = |format, change: &dyn Fn(&mut Value)| {
        let mut body = request(format, &turns);
        change(&mut body);
        calls(&send(&in_mode(Mode::Safe), format, &body).0)[2].result()
    };
    let editing = |kind: &'static str| {
        move |body: &mut Value| body["context_management"] = json!({"edits": [{"type": kind}]})
    };
    assert_eq!(
        refers(Format::Anthropic, &editing("clear_thinking_20251015")),
        "[lines 1-96 same as in Read file_0.rs, 2 calls back]\n"
    );
    assert_eq!(refers(Format::Anthropic, &editing("clear_tool_uses_20250919")).lines().count(), 96);
    let compacted = |body: &mut Value| {
        body["input"]
            .as_array_mut()
            .unwrap()
            .insert(4, json!({"type": "compaction", "encrypted_content": "x"}))
    };
    assert_eq!(refers(Format::Responses, &compacted).lines().count(), 96);
}

#[test]
fn a_json_file_a_short_list_of_tests_and_a_result_without_its_call_stay() {
    let file = format!("{:#}", json!(vec![json!({"name": "shop", "description": "a package"}); 9]));
    for exchange in [
        Exchange::shell("cat package.json", &file),
        Exchange::shell("python3 -m json.tool a.json", &file),
        Exchange::new("fetch", json!({"path": "a"}), &file),
    ] {
        let body = request(Format::Chat, &[exchange.into()]);
        assert_eq!(sent("/chat/completions", &body), body);
    }
    let short = sent("/chat/completions", &request(Format::Chat, &[test_run(12, false).into()]));
    assert_eq!(calls(&short)[0].result().matches(" ... ok").count(), 12);
    let continued = json!({"previous_response_id": "r", "input": [{"type": "function_call_output", "call_id": "a", "output": "x = 1\r\n".repeat(40)}]});
    assert_eq!(sent("/v1/responses", &continued), continued);
}

#[test]
fn an_unreadable_body_goes_on_byte_for_byte() {
    let good = request(Format::Chat, &[test_run(80, true).into()]).to_string();
    let deep = format!(r#"{{"messages":[{}"#, "[".repeat(100_000));
    let bad = [
        &good[..good.len() - 1],
        &format!("{good} x"),
        &good.replace("\\n", "\n"),
        &good.replace("\"tools\"", "\"messages\""),
        &deep,
        "",
        "[]",
        r#"{"prompt":"a"}"#,
    ];
    let compressor = in_mode(Mode::Safe);
    for body in bad.map(|body| body.as_bytes().to_vec()).into_iter().chain([[
        &good.as_bytes()[..60],
        &[0xff],
        &good.as_bytes()[60..],
    ]
    .concat()])
    {
        assert_eq!(compressor.compress("/v1/chat/completions", good.clone()).stats.reason, None);
        let compressed = compressor.compress("/v1/chat/completions", body.clone());
        assert!(
            matches!(compressed.stats.reason, Some(Reason::Unreadable(_))),
            "{:?}",
            compressed.stats.reason
        );
        assert_eq!(compressed.body, body);
    }
}

#[test]
fn input_past_a_limit_goes_on_untouched_and_the_stats_name_the_limit() {
    let noisy = json!({"role": "tool", "content": test_run(80, true).result});
    let many_values = json!({"role": "user", "content": "a", "extra": vec![0; 1 << 21]});
    for (rest, limit) in
        [(vec![json!({}); 200_000], "200000 messages"), (vec![many_values], "2097152 values")]
    {
        let body = json!({"messages": ([vec![noisy.clone()], rest].concat())}).to_string();
        let compressed = in_mode(Mode::Safe).compress("/v1/chat/completions", body.clone());
        assert!(matches!(&compressed.stats.reason, Some(Reason::Unreadable(cause)) if cause.contains(limit)));
        assert_eq!(compressed.body, body);
    }
    let body = request(Format::Chat, &[Exchange::shell("yes", "y\n".repeat(1_500_000)).into()]);
    let (after, stats) = send(&in_mode(Mode::Safe), Format::Chat, &body);
    assert!(after == body && stats.validation_warnings[0].contains("1500000 lines"));
}

#[test]
fn a_command_that_the_agent_refused_counts_as_a_call() {
    let says = |role, text: &str| json!({"role": role, "content": text});
    let asks = |command: &str| says("assistant", &format!("```bash\n{command}\n```"));
    let answer = says(
        "user",
        &format!("<returncode>0</returncode>\n<output>\n{}\n</output>", source(0, 0).join("\n")),
    );
    let refusal = says("user", "Please give exactly one action.");
    let body =
        json!({"messages": [asks("cat a.rs"), answer, asks("ls"), refusal, asks("cat ./a.rs"), answer]});
    let last = &sent("/v1/chat/completions", &body)["messages"][5]["content"];
    assert!(last.as_str().unwrap().contains("same as in cat a.rs, 2 calls back]"), "{last}");
}

#[test]
fn a_reference_never_hides_the_heading_of_lines_that_follow_it() {
    let log = |last: usize| {
        let opening = (0..6).map(|n| format!("{n} workers have joined the queue of the order service\n"));
        let lines = (0..9).map(|n| format!("api-server-1 | orders.worker: took {} jobs\n", n * last));
        opening.chain(lines).collect::<String>()
    };
    let turns = [1, 2].map(|run| Exchange::shell(&format!("./run {run}"), log(run)).into());
    let second =
        calls(&send(&in_mode(Mode::Safe), Format::Chat, &request(Format::Chat, &turns)).0)[1].result();
    assert!(second.contains("1 call back]\n[next 9 lines each start with"), "{second}");
}
