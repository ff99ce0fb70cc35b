//! OpenCode. It merges many files, so it is asked for the result; `OPENCODE_CONFIG_CONTENT` outranks them.

use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::lookup::{self, Found};
use super::{Launch, OPENAI, Route};

const CONTENT: &str = "OPENCODE_CONFIG_CONTENT";
/// A provider, the start of its variables' names, and its usual base URL.
const BUILT_IN: [(&str, &str, &str); 4] = [
    ("anthropic", "ANTHROPIC", "https://api.anthropic.com/v1"),
    ("openai", "OPENAI", OPENAI),
    ("google", "GOOGLE_GENERATIVE_AI", "https://generativelanguage.googleapis.com/v1beta"),
    ("openrouter", "OPENROUTER", "https://openrouter.ai/api/v1"),
];

fn merged_settings(launch: &Launch) -> anyhow::Result<Value> {
    let output = Command::new(&launch.program).args(["debug", "config"]).stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub(super) fn routes(launch: &Launch) -> anyhow::Result<Vec<Route>> {
    let settings = merged_settings(launch).context("`opencode debug config` failed")?;
    let logins = lookup::json(&lookup::folder("XDG_DATA_HOME", ".local/share").join("opencode/auth.json"))?;
    let own = lookup::variable(CONTENT).map_or(Ok(json!({})), |found| serde_json::from_str(&found.value));
    let own: Value = Value::Object(serde_json::from_value(own.context(CONTENT)?).context(CONTENT)?);
    let route = |id: &str, found, usual| {
        let (id, own) = (id.to_owned(), own.clone());
        Route::new(found, usual, move |launch, url| {
            let so_far = launch.variables.get(CONTENT).and_then(|text| serde_json::from_str(text).ok());
            let mut content = so_far.unwrap_or(own);
            content["provider"][id]["options"]["baseURL"] = url.into();
            launch.set(CONTENT, &content.to_string());
        })
    };
    let configured = |id: &str| {
        Found::new(settings["provider"][id]["options"]["baseURL"].as_str()?, format!("provider.{id}"))
    };
    let ids = settings["provider"].as_object().into_iter().flat_map(|providers| providers.keys());
    let mut routes: Vec<_> = ids.filter_map(|id| Some(route(id, Some(configured(id)?), ""))).collect();
    for (id, prefix, usual) in BUILT_IN.into_iter().filter(|(id, ..)| configured(id).is_none()) {
        // Naming a provider would put it on OpenCode's list, even without a key.
        let has_key = lookup::variable(&format!("{prefix}_API_KEY")).is_some() || logins[id]["type"] == "api";
        if has_key {
            routes.push(route(id, lookup::variable(&format!("{prefix}_BASE_URL")), usual));
        }
    }
    ensure!(
        !routes.is_empty(),
        "OpenCode has no provider with a baseURL, or with an API key that terse knows"
    );
    routes.into_iter().collect()
}
