//! The `rtk` engine.

mod raw;
mod steps;
mod users;

use serde_json::{Value, json};
use tower_terse::engine::{Environment, Registry};
use tower_terse::{Compressor, Config, PlanResolver, Stats};

/// A compressor that runs `rtk` alone.
fn compressor(rtk_config: Value, environment: Environment) -> Compressor {
    let settings = json!({"defaultMode": "stacked", "stackedPipeline": ["rtk"], "rtkConfig": rtk_config});
    let config = Config::from_value(settings).unwrap().config;
    Compressor::with_resolver(PlanResolver::with_environment(config, Registry::new(), environment).into())
}

fn exchange(id: &str, tool: &str, command: &str, output: &str) -> Vec<Value> {
    let function = json!({"name": tool, "arguments": json!({"command": command}).to_string()});
    vec![
        json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]}),
        json!({"role": "tool", "tool_call_id": id, "content": output}),
    ]
}

/// What the last message becomes.
fn send(compressor: &Compressor, messages: &[Value]) -> (String, Stats) {
    let compressed = compressor.compress("/v1/chat/completions", json!({"messages": messages}).to_string());
    let body: Value = serde_json::from_slice(&compressed.body).unwrap();
    (body["messages"][messages.len() - 1]["content"].as_str().unwrap().to_owned(), compressed.stats)
}

fn shell(rtk_config: Value, command: &str, output: &str) -> String {
    send(&compressor(rtk_config, Environment::default()), &exchange("1", "bash", command, output)).0
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}
