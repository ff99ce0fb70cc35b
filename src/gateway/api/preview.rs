//! Compresses a sample without sending, counting or storing it.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::document::{CompressionSettings, ModeName};
use super::extract::{Input, Object};
use super::{App, Reply, Routes, settings};
use crate::gateway::refusal::Refusal;
use crate::gateway::{Shared, blocking};
use crate::{Compressed, Compressor, Format, Mode, PlanResolver, Request, Route, Stats, Step};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(preview)).routes(routes!(compare))
}

/// One of `messages`, `text` and `request`, and how to compress it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schema(example = json!({"text": "ok 1 adds\nok 2 subtracts\n", "command": "npm test"}))]
struct Sample {
    /// The messages of a chat request.
    messages: Option<Vec<Value>>,
    /// A tool's output, or with `role` a message.
    text: Option<String>,
    /// The role of `text`: `tool` by default.
    role: Option<String>,
    /// The shell command that printed `text`.
    command: Option<String>,
    /// A whole request body, in any format.
    #[schema(value_type = Option<Object>)]
    request: Option<Object>,
    /// Settings to try in place of those in force.
    #[serde(default)]
    #[schema(value_type = CompressionSettings)]
    config: Object,
    /// For a preview: the mode, `stacked` by default.
    #[schema(value_type = Option<ModeName>)]
    mode: Option<Mode>,
    /// For a preview: one engine in place of a mode.
    engine_id: Option<String>,
    /// For a preview: a pipeline in place of a mode.
    #[schema(value_type = Option<Vec<Value>>)]
    pipeline: Option<Vec<Step>>,
    /// For a comparison: engines in place of all modes.
    engine_ids: Option<Vec<String>>,
}

/// A sample, and a compressor of its own.
struct Bench {
    request: Value,
    format: Format,
    compressor: Compressor,
}

impl Bench {
    fn new(shared: &Shared, sample: &Sample) -> Result<Self, Refusal> {
        let request = match (&sample.messages, &sample.text, &sample.request) {
            (Some(messages), None, None) => json!({"messages": messages}),
            (None, Some(text), None) => json!({"messages": messages_of(text, sample)}),
            (None, None, Some(request)) => Value::Object(request.clone()),
            _ => return Err(Refusal::field("messages", "give exactly one of messages, text and request")),
        };
        let format = Format::detect(request.to_string().as_bytes());
        let format =
            format.ok_or_else(|| Refusal::field("request", "it has no messages, input or contents"))?;
        let live = shared.settings.resolver();
        let mut config = settings::changed(&live.config(), &sample.config)?.config;
        config.enabled = true;
        live.check(&config)?;
        let mut environment = live.environment();
        environment.raw_store = None;
        let resolver = PlanResolver::with_environment(config, live.registry(), environment);
        Ok(Self { request, format, compressor: Compressor::with_resolver(Arc::new(resolver)).memo_bytes(0) })
    }

    fn run(&self, mode: Mode, pipeline: Option<Vec<Step>>, field: &str) -> Result<Compressed, Refusal> {
        let mut route = Route::default().mode(mode);
        if let Some(steps) = pipeline {
            super::routing::check_steps(self.compressor.resolver(), field, &steps)?;
            (route.mode, route.pipeline) = (Some(Mode::Stacked), Some(steps));
        }
        Ok(self
            .compressor
            .compress_request(&Request::new(self.format).route(&route), self.request.to_string()))
    }
}

fn messages_of(text: &str, sample: &Sample) -> Value {
    let Some(command) = &sample.command else {
        return json!([{"role": sample.role.as_deref().unwrap_or("tool"), "content": text}]);
    };
    let function = json!({"name": "bash", "arguments": json!({"command": command}).to_string()});
    json!([
        {"role": "assistant", "tool_calls": [{"id": "call_1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "call_1", "content": text},
    ])
}

/// The prose and the results in a request of any format, with a blank line between them.
fn text_of(request: &Value) -> String {
    fn gather<'a>(key: &str, value: &'a Value, texts: &mut Vec<&'a str>) {
        const TEXTS: [&str; 8] =
            ["content", "text", "output", "stdout", "stderr", "system", "instructions", "input"];
        match value {
            Value::String(text) if TEXTS.contains(&key) => texts.push(text),
            Value::Array(elements) => elements.iter().for_each(|element| gather("", element, texts)),
            Value::Object(members) if !matches!(key, "input" | "args") => {
                members
                    .iter()
                    .filter(|(key, _)| *key != "tools")
                    .for_each(|(key, value)| gather(key, value, texts));
            }
            _ => {}
        }
    }
    let mut texts = Vec::new();
    gather("", request, &mut texts);
    texts.join("\n\n")
}

/// The stats of a request, and the saving under OmniRoute's names.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    #[serde(flatten)]
    #[schema(value_type = Object)]
    stats: Stats,
    tokens_saved: i64,
    savings_pct: f64,
}

impl From<Stats> for Outcome {
    fn from(stats: Stats) -> Self {
        let tokens_saved = stats.original_tokens as i64 - stats.compressed_tokens as i64;
        Self { tokens_saved, savings_pct: stats.savings_percent, stats }
    }
}

#[derive(Serialize, ToSchema)]
struct Preview {
    /// The text before.
    original: String,
    /// The text after.
    compressed: String,
    /// Runs of lines, from the first to the second.
    diff: Vec<Run>,
    /// The request as it would be sent.
    request: Value,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize, ToSchema)]
struct Run {
    /// `same`, `removed` or `added`.
    r#type: &'static str,
    text: String,
}

fn diff(original: &str, compressed: &str) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    let lines = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(original, compressed);
    for change in lines.iter_all_changes() {
        let kind = match change.tag() {
            ChangeTag::Equal => "same",
            ChangeTag::Delete => "removed",
            ChangeTag::Insert => "added",
        };
        match runs.last_mut().filter(|run| run.r#type == kind) {
            Some(run) => run.text.push_str(change.value()),
            None => runs.push(Run { r#type: kind, text: change.value().to_owned() }),
        }
    }
    runs
}

/// Compress a sample and show the difference
#[utoipa::path(post, path = "/api/compression/preview", request_body = Sample, responses((status = OK, body = Preview)))]
async fn preview(State(shared): App, Input(sample): Input<Sample>) -> Reply<Preview> {
    blocking(move || {
        let bench = Bench::new(&shared, &sample)?;
        let (pipeline, field) = match sample.engine_id {
            Some(id) => (Some(vec![Step::new(id)]), "engineId"),
            None => (sample.pipeline, "pipeline"),
        };
        let Compressed { body, stats, .. } =
            bench.run(sample.mode.unwrap_or(Mode::Stacked), pipeline, field)?;
        let request = serde_json::from_slice(&body).unwrap_or_default();
        let (original, compressed) = (text_of(&bench.request), text_of(&request));
        let diff = diff(&original, &compressed);
        Ok(Json(Preview { original, compressed, diff, request, outcome: stats.into() }))
    })
    .await
}

#[derive(Serialize, ToSchema)]
struct Comparison {
    rows: Vec<Row>,
}

#[derive(Serialize, ToSchema)]
struct Row {
    /// The mode, or the engine.
    id: String,
    #[serde(flatten)]
    outcome: Outcome,
}

/// Compress a sample in every mode, or with each of some engines
#[utoipa::path(post, path = "/api/compression/compare", request_body = Sample,
    responses((status = OK, body = Comparison)))]
async fn compare(State(shared): App, Input(sample): Input<Sample>) -> Reply<Comparison> {
    blocking(move || {
        let bench = Bench::new(&shared, &sample)?;
        let row = |id: &str, mode, pipeline| {
            Ok(Row { id: id.into(), outcome: bench.run(mode, pipeline, "engineIds")?.stats.into() })
        };
        let rows: Result<_, Refusal> = match &sample.engine_ids {
            Some(ids) if ids.len() > 32 => Err(Refusal::field("engineIds", "at most 32 are allowed")),
            Some(ids) => ids.iter().map(|id| row(id, Mode::Stacked, Some(vec![Step::new(id)]))).collect(),
            None => Mode::ALL.into_iter().map(|mode| row(mode.as_str(), mode, None)).collect(),
        };
        Ok(Json(Comparison { rows: rows? }))
    })
    .await
}
