//! Claude Code. The `env` of its settings files outranks the environment, and `--settings` outranks both.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use super::lookup::{self, Found};
use super::{ANTHROPIC, Launch, Route};

/// Settings with their source, the weightiest first.
type Layers = Vec<(String, Value)>;

fn read(files: impl IntoIterator<Item = PathBuf>) -> anyhow::Result<Layers> {
    files.into_iter().map(|file| Ok((file.display().to_string(), lookup::json(&file)?))).collect()
}

fn find(layers: &Layers, name: &str) -> Option<Found> {
    layers.iter().find_map(|(source, settings)| Found::new(settings["env"][name].as_str()?, source))
}

pub(super) fn routes(launch: &Launch) -> anyhow::Result<Vec<Route>> {
    let given = match lookup::option(&launch.arguments, &["--settings"]).pop() {
        Some((text, _)) if text.trim_start().starts_with('{') => {
            vec![("--settings".into(), serde_json::from_str(&text).context("--settings")?)]
        }
        file => read(file.map(|(file, _)| file.into()))?,
    };
    let user = read([lookup::folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json")])?;
    let here = std::env::current_dir()?;
    let folder = lookup::project_folders()?.into_iter().filter(|folder| *folder == here);
    let names = [".claude/settings.local.json", ".claude/settings.json"];
    let project = read(folder.flat_map(|folder| names.map(|name| folder.join(name))))?;
    let anywhere = |name: &str| {
        [&given, &project, &user].into_iter().find_map(|layers| find(layers, name)).or(lookup::variable(name))
    };
    let uses = |cloud: &&str| {
        let switch = anywhere(&format!("CLAUDE_CODE_USE_{cloud}"));
        switch.is_some_and(|found| !matches!(&*found.value, "0" | "false"))
    };
    let name = match ["BEDROCK", "VERTEX", "FOUNDRY"].into_iter().find(uses) {
        Some("BEDROCK") => {
            let unsigned = anywhere("AWS_BEARER_TOKEN_BEDROCK").or(anywhere("CLAUDE_CODE_SKIP_BEDROCK_AUTH"));
            ensure!(
                unsigned.is_some(),
                "signed Bedrock requests cannot be changed; use AWS_BEARER_TOKEN_BEDROCK"
            );
            "ANTHROPIC_BEDROCK_BASE_URL"
        }
        Some("VERTEX") => "ANTHROPIC_VERTEX_BASE_URL",
        Some(_) => "ANTHROPIC_FOUNDRY_BASE_URL",
        None => "ANTHROPIC_BASE_URL",
    };
    let in_settings =
        find(&given, name).or(lookup::confirmed(find(&project, name), name)?).or(find(&user, name));
    if let Some(Found { source, .. }) = in_settings.as_ref().filter(|_| !given.is_empty()) {
        anyhow::bail!("{source} sets {name}, which only --settings can outrank; move it to the environment");
    }
    let needs_option = in_settings.is_some();
    let found = in_settings.or(lookup::variable(name));
    ensure!(found.is_some() || name == "ANTHROPIC_BASE_URL", "set {name} to your cloud's endpoint");
    // At any address but Anthropic's, Claude Code would send every MCP tool's definition in each request.
    let keeps_tool_search = found.is_none() && anywhere("ENABLE_TOOL_SEARCH").is_none();
    let route = Route::new(found, ANTHROPIC, move |launch, url| {
        launch.set(name, url);
        if needs_option {
            launch.insert(0, "--settings", &json!({"env": {name: url}}).to_string());
        }
        if keeps_tool_search {
            launch.set("ENABLE_TOOL_SEARCH", "true");
        }
    })?;
    Ok(vec![route])
}
