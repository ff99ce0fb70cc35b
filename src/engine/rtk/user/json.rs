//! OmniRoute's JSON filters.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Syntax::JavaScript;
use super::{CannedEntry, Compiler, Fault, Length, ReplaceEntry, Rules, Test, UserFilter};

const CATEGORIES: [&str; 9] =
    ["git", "test", "build", "shell", "docker", "package", "infra", "cloud", "generic"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    id: String,
    #[serde(alias = "name")]
    label: String,
    #[serde(default)]
    description: String,
    category: String,
    priority: Option<u8>,
    r#match: Match,
    #[serde(default)]
    rules: JsonRules,
    #[serde(default)]
    preserve: Preserve,
    #[serde(default)]
    tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Match {
    #[serde(alias = "commandTypes")]
    output_types: Vec<String>,
    #[serde(alias = "commandPatterns")]
    commands: Vec<String>,
    #[serde(alias = "matchPatterns")]
    patterns: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct JsonRules {
    strip_ansi: bool,
    filter_stderr: bool,
    replace: Vec<ReplaceEntry>,
    match_output: Vec<CannedEntry>,
    #[serde(alias = "stripPatterns")]
    drop_patterns: Vec<String>,
    #[serde(alias = "keepPatterns")]
    include_patterns: Vec<String>,
    collapse_patterns: Vec<String>,
    truncate_line_at: usize,
    deduplicate: bool,
    max_lines: usize,
    #[serde(alias = "preserveHead")]
    head_lines: Option<usize>,
    #[serde(alias = "preserveTail")]
    tail_lines: Option<usize>,
    on_empty: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Preserve {
    #[serde(alias = "priorityPatterns")]
    error_patterns: Vec<String>,
    summary_patterns: Vec<String>,
}

/// Reads one filter, or an array of them.
pub(super) fn read(content: &str) -> Result<Vec<UserFilter>, Fault> {
    match serde_json::from_str(content).map_err(|error| (String::new(), error.to_string()))? {
        Value::Array(all) => {
            all.into_iter().enumerate().map(|(at, one)| filter(one, format!("[{at}]."))).collect()
        }
        one => Ok(vec![filter(one, String::new())?]),
    }
}

/// Moves the keys of the older, flat shape to where the current one has them.
fn nest(flat: Map<String, Value>) -> Value {
    let mut nested = serde_json::json!({"category": "generic", "match": {}});
    for (key, value) in flat {
        match key.as_str() {
            "id" | "name" | "description" | "category" | "priority" | "tests" => nested[key] = value,
            "commandTypes" | "commandPatterns" | "matchPatterns" => nested["match"][key] = value,
            "priorityPatterns" => nested["preserve"][key] = value,
            _ => nested["rules"][key] = value,
        }
    }
    nested
}

fn filter(value: Value, place: String) -> Result<UserFilter, Fault> {
    let value = match value {
        Value::Object(flat) if flat.contains_key("name") && !flat.contains_key("match") => nest(flat),
        nested => nested,
    };
    let Filter { id, label, description, category, priority, r#match, rules, preserve, tests } =
        serde_path_to_error::deserialize(value).map_err(|error| {
            (
                format!("{place}{}", error.path()).trim_end_matches('.').to_owned(),
                error.into_inner().to_string(),
            )
        })?;
    let priority = priority.unwrap_or(50);
    crate::limits::within(&format!("{place}priority"), priority, 0..=100)?;
    if !CATEGORIES.contains(&category.as_str()) {
        return Err((
            format!("{place}category"),
            format!("`{category}` is not one of {}", CATEGORIES.join(", ")),
        ));
    }
    let compiler = Compiler { place };
    let lines = |field, sources| compiler.list(field, sources, JavaScript("i"));
    let mut kept = lines("preserve.errorPatterns", &preserve.error_patterns)?;
    kept.extend(lines("preserve.summaryPatterns", &preserve.summary_patterns)?);
    Ok(UserFilter {
        id,
        label,
        description,
        category,
        priority,
        output_types: r#match.output_types,
        commands: compiler.list("match.commands", &r#match.commands, JavaScript("im"))?,
        signs: compiler.list("match.patterns", &r#match.patterns, JavaScript("im"))?,
        rules: Rules {
            strip_ansi: rules.strip_ansi,
            strip_stderr_label: rules.filter_stderr,
            replace: compiler.replace("rules.replace", rules.replace, JavaScript(""))?,
            canned: compiler.canned("rules.matchOutput", rules.match_output, JavaScript("im"))?,
            drop: lines("rules.dropPatterns", &rules.drop_patterns)?,
            include: lines("rules.includePatterns", &rules.include_patterns)?,
            collapse: lines("rules.collapsePatterns", &rules.collapse_patterns)?,
            line_width: Some(rules.truncate_line_at).filter(|width| *width > 0),
            deduplicate: rules.deduplicate,
            length: Length::Json {
                max: rules.max_lines,
                head: rules.head_lines.unwrap_or(20),
                tail: rules.tail_lines.unwrap_or(20),
                priority: kept,
            },
            on_empty: Some(rules.on_empty).filter(|message| !message.is_empty()),
        },
        tests,
    })
}
