//! `terse mcp`, by its JSON-RPC lines. `tests/clients` drives it with the official SDK.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::gateway::rig::{Gateway, terse};

#[test]
fn tools_reach_the_gateway_and_failures_are_results() {
    let gateway = Gateway::start(&[]);
    let mut command = terse(gateway.data.path());
    command.args(["mcp", "--url", &gateway.url]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let (mut input, mut lines) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
        .unwrap();
    assert!(lines.next().unwrap().unwrap().contains("terse"));
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    let mut id = 0;
    let mut call = |name: &str, arguments: Value| {
        id += 1;
        let params = json!({"name": name, "arguments": arguments});
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}))
            .unwrap();
        let result = &serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["result"];
        (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().to_owned())
    };
    for (name, arguments, fails, expected) in [
        ("compression_configure", json!({"mode": "lite"}), false, r#""mode":"lite""#),
        ("compression_configure", json!({"mode": "tiny"}), true, "mode: "),
        ("compression_status", json!({}), false, r#""mode":"lite""#),
        ("compression_stats", json!({"since": "soon"}), true, "since"),
        ("read_raw_output", json!({"id": "../../../keys"}), true, "id: expected"),
    ] {
        let (failed, text) = call(name, arguments);
        assert!(failed == fails && text.contains(expected), "{name}: {text}");
    }
    drop(input);
    assert!(server.wait().unwrap().success());
}
