//! The tools. Their definitions go into every request of an agent, so they are few and short.

use std::collections::HashSet;

use anyhow::ensure;
use reqwest::Method;
use rmcp::model::{Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use serde_path_to_error::deserialize;
use tower_terse::Mode;
use tower_terse::engine::raw;

use crate::client::Client;

const SETTINGS: &str = "/api/settings/compression";
const PAGE_CHARACTERS: usize = 20_000;
const ORIGINALS_LISTED: usize = 10;

pub(super) fn list() -> Vec<Tool> {
    let tool = |name: &'static str, description: &'static str, properties: Value| {
        let schema = [("type", json!("object")), ("properties", properties)];
        let schema: Map<_, _> = schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let annotations = ToolAnnotations::new().read_only(name != "compression_configure").open_world(false);
        Tool::new(name, description, schema).annotate(annotations)
    };
    vec![
        tool("compression_status", "The terse gateway's mode and compression settings.", json!({})),
        tool(
            "compression_configure",
            "Change the mode or the settings, for all clients. Running conversations lose their prompt cache.",
            json!({
                "mode": {"type": "string", "enum": Mode::ALL.map(|mode| mode.as_str())},
                "settings": {"type": "object", "description": "Top-level keys to replace, such as activeComboId"},
            }),
        ),
        tool("list_compression_combos", "The compression combos and the routing combos.", json!({})),
        tool(
            "compression_stats",
            "The measured bill and the estimated saving.",
            json!({"since": {"type": "string", "description": "Such as 90m, 24h (the default) or 30d"}}),
        ),
        tool(
            "read_raw_output",
            "Read the retained original of a shortened output. Without an id, list the latest.",
            json!({"id": {"type": "string"}, "offset": {"type": "integer", "description": "Characters to skip"}}),
        ),
    ]
}

/// `None` if there is no such tool.
pub(super) async fn call(client: &Client, name: &str, arguments: Value) -> Option<anyhow::Result<String>> {
    Some(match name {
        "compression_status" => both(client, [("status", "/api/status"), ("settings", SETTINGS)]).await,
        "compression_configure" => configure(client, arguments).await,
        "list_compression_combos" => {
            both(client, [("compression", "/api/context/combos"), ("routing", "/api/combos")]).await
        }
        "compression_stats" => stats(client, arguments).await,
        "read_raw_output" => raw_output(client, arguments).await,
        _ => return None,
    })
}

async fn both(client: &Client, [(a, first), (b, second)]: [(&str, &str); 2]) -> anyhow::Result<String> {
    Ok(json!({a: client.get(first).await?, b: client.get(second).await?}).to_string())
}

async fn configure(client: &Client, arguments: Value) -> anyhow::Result<String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        mode: Option<Mode>,
        #[serde(default)]
        settings: Map<String, Value>,
    }
    let Arguments { mode, mut settings } = deserialize(arguments)?;
    if let Some(mode) = mode {
        // A combo or the engine switches would outrank the mode.
        let chosen = [
            ("enabled", json!(true)),
            ("defaultMode", json!(mode)),
            ("enginesExplicit", json!(false)),
            ("activeComboId", Value::Null),
        ];
        chosen.into_iter().for_each(|(key, value)| _ = settings.entry(key).or_insert(value));
    }
    ensure!(!settings.is_empty(), "give `mode` or `settings`");
    let stored: Value =
        client.send(client.request(Method::PUT, SETTINGS).json(&settings)).await?.json().await?;
    Ok(json!({"status": client.get("/api/status").await?, "ignored": stored["ignored"]}).to_string())
}

async fn stats(client: &Client, arguments: Value) -> anyhow::Result<String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        since: Option<String>,
    }
    let Arguments { since } = deserialize(arguments)?;
    let request = client.request(Method::GET, "/api/analytics/compression").query(&[("since", since)]);
    Ok(client.send(request).await?.text().await?)
}

async fn raw_output(client: &Client, arguments: Value) -> anyhow::Result<String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Arguments {
        id: Option<String>,
        #[serde(default)]
        offset: usize,
    }
    let Arguments { id, offset } = deserialize(arguments)?;
    let Some(id) = id else { return latest_originals(client).await };
    let whole = original(client, &id).await?;
    let length = whole.chars().count();
    ensure!(offset <= length, "offset: the output has {length} characters");
    let mut page: String = whole.chars().skip(offset).take(PAGE_CHARACTERS).collect();
    let next = offset + PAGE_CHARACTERS;
    if next < length {
        page += &format!("\n[{} more characters from offset {next}]", length - next);
    }
    Ok(page)
}

async fn original(client: &Client, id: &str) -> anyhow::Result<String> {
    ensure!(raw::is_id(id), "id: expected 24 hex digits; call without it for a list");
    let request = client.request(Method::GET, &format!("/api/context/rtk/raw-output/{id}"));
    Ok(client.send(request).await?.text().await?)
}

/// Markers hold no id, so a model tells an original by how it starts.
async fn latest_originals(client: &Client) -> anyhow::Result<String> {
    let recent = client.get("/api/analytics/requests?limit=20").await?;
    let requests = recent["requests"].as_array().into_iter().flatten();
    let pointers = requests.filter_map(|request| request["rtkRawOutputPointers"].as_array());
    let mut seen = HashSet::new();
    let newest_first =
        pointers.flat_map(|list| list.iter().rev()).filter_map(|pointer| pointer["id"].as_str());
    let ids: Vec<_> = newest_first.filter(|id| seen.insert(*id)).take(ORIGINALS_LISTED).collect();
    ensure!(!ids.is_empty(), "no recent output was retained; see rtkConfig.rawOutputRetention");
    let mut listing = Vec::new();
    for id in ids {
        listing.push(match original(client, id).await {
            Ok(text) => json!({"id": id, "bytes": text.len(), "start": format!("{text:.120}")}),
            Err(error) => json!({"id": id, "error": error.to_string()}),
        });
    }
    Ok(Value::Array(listing).to_string())
}
