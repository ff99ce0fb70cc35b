//! rtk's `filters.toml`, schema version 1.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Syntax::Rust;
use super::{CannedEntry, Compiler, Fault, Length, ReplaceEntry, Rules, Test, UserFilter};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    /// rtk's own filters are fragments without it.
    schema_version: Option<i64>,
    filters: BTreeMap<String, Filter>,
    tests: BTreeMap<String, Vec<Test>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Filter {
    match_command: Option<String>,
    description: String,
    /// Tells rtk to capture standard error too. Here the agent has already done the capturing.
    #[serde(rename = "filter_stderr")]
    _filter_stderr: bool,
    strip_ansi: bool,
    replace: Vec<ReplaceEntry>,
    match_output: Vec<CannedEntry>,
    strip_lines_matching: Vec<String>,
    keep_lines_matching: Vec<String>,
    truncate_lines_at: Option<usize>,
    head_lines: Option<usize>,
    tail_lines: Option<usize>,
    max_lines: Option<usize>,
    on_empty: Option<String>,
}

pub(super) fn read(content: &str) -> Result<Vec<UserFilter>, Fault> {
    let File { schema_version, filters, mut tests } = toml::from_str(content).map_err(|error| {
        let line =
            |start| format!("line {}", content.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1);
        (error.span().map(|span| line(span.start)).unwrap_or_default(), error.message().to_owned())
    })?;
    if let Some(version) = schema_version.filter(|version| *version != 1) {
        return Err(("schema_version".into(), format!("{version} is not supported, only 1")));
    }
    if let Some(id) = tests.keys().find(|id| !filters.contains_key(*id)) {
        return Err((format!("tests.{id}"), "the file has no filter of this name".into()));
    }
    let compile = |(id, entry): (String, Filter)| filter(tests.remove(&id).unwrap_or_default(), id, entry);
    filters.into_iter().map(compile).collect()
}

fn filter(tests: Vec<Test>, id: String, entry: Filter) -> Result<UserFilter, Fault> {
    let fault = |cause: &str| (format!("filters.{id}"), cause.to_owned());
    let command = entry.match_command.ok_or_else(|| fault("match_command is missing"))?;
    if !entry.strip_lines_matching.is_empty() && !entry.keep_lines_matching.is_empty() {
        return Err(fault("strip_lines_matching and keep_lines_matching exclude each other"));
    }
    let compiler = Compiler { place: format!("filters.{id}.") };
    Ok(UserFilter {
        label: id.clone(),
        id,
        description: entry.description,
        category: "generic".into(),
        priority: 50,
        output_types: Vec::new(),
        commands: vec![compiler.one("match_command", &command, Rust)?],
        signs: Vec::new(),
        rules: Rules {
            strip_ansi: entry.strip_ansi,
            strip_stderr_label: false,
            replace: compiler.replace("replace", entry.replace, Rust)?,
            canned: compiler.canned("match_output", entry.match_output, Rust)?,
            drop: compiler.list("strip_lines_matching", &entry.strip_lines_matching, Rust)?,
            include: compiler.list("keep_lines_matching", &entry.keep_lines_matching, Rust)?,
            collapse: Vec::new(),
            line_width: entry.truncate_lines_at,
            deduplicate: false,
            length: Length::Toml { max: entry.max_lines, head: entry.head_lines, tail: entry.tail_lines },
            on_empty: entry.on_empty,
        },
        tests,
    })
}
