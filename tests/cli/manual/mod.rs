//! The README and `docs/`: each code block runs, and what they name exists.

mod markdown;
mod reader;
mod unrun;

use std::path::Path;

use anyhow::{Result, ensure};
use markdown::{Block, Page, ROOT};
use reader::{Reader, succeed};

use crate::gateway::rig::{SETTINGS, terse};

#[tokio::test(flavor = "multi_thread")]
async fn every_code_block_runs() {
    let mut failures = Vec::new();
    for page in Page::all().iter().filter(|page| !page.blocks.is_empty()) {
        failures.extend(Reader::follow(page).await.err().map(|error| format!("{error:#}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_commands_do_what_their_pages_say() {
    let gateway = Reader::follow(&Page::read("docs/gateway.md")).await.unwrap().gateway;
    assert_eq!(gateway.get(SETTINGS).await["autoTriggerTokens"], 32000);
    assert_eq!(gateway.get("/api/combos/cheap").await["compressionComboId"], "logs");
    let sent = Reader::follow(&Page::read("README.md")).await.unwrap().provider.last().json();
    assert!(sent["messages"][2]["content"].as_str().unwrap().ends_with("error: unknown type name 'strng'"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_block_that_is_wrong_or_that_nothing_runs_fails() {
    for (kind, text, complaint) in [
        ("python", "print(1)", "nothing runs"),
        ("", "terse token", "nothing runs"),
        ("text", "terse token", "nothing runs"),
        ("rust,ignore", "let a = 1;", "nothing runs"),
        ("rust", "let a = 1;", "src/lib.rs"),
        ("sh", "terse token\nterse stats --until 1d", "--until"),
        ("console", "$ echo 1\n1\n$ echo 2\n3", "it prints\n2"),
        ("json", r#"{"defaultMod": "rtk"}"#, "defaultMod"),
        ("json", r#"{"mcpServers": {"terse": {"command": "terse", "args": ["token"]}}}"#, "no MCP server"),
        ("json", r#"{"language": "en", "rules": [{"name": "a", "pattern": "("}]}"#, "did not load"),
        ("toml", "[filters.a]\nmatch_command = 'a'", "has no tests"),
        ("toml", "[[case]]\nname = 'a'\nquestions = []", "no questions"),
    ] {
        let page = Page::parse("docs/new.md", &format!("# New\n\n```{kind}\n{text}\n```\n"));
        let error = format!("{:#}", Reader::follow(&page).await.err().expect(text));
        assert!(error.starts_with("docs/new.md:3: ") && error.contains(complaint), "{error}");
    }
}

#[test]
fn each_excuse_is_still_needed() {
    let lines: Vec<_> = Page::all().iter().flat_map(|page| &page.blocks).flat_map(Block::commands).collect();
    for (start, reason) in unrun::UNRUN {
        assert!(lines.iter().any(|line| line.starts_with(start)), "`{start}` ({reason}) is in no page");
    }
}

/// Checks a synopsis such as `terse filters list [--json]` against `--help`.
fn check_synopsis(synopsis: &str) -> Result<()> {
    let words: Vec<_> = synopsis.split(' ').skip(1).map(|word| word.trim_matches(['[', ']'])).collect();
    let subcommand = words.iter().take(if words[0] == "filters" { 2 } else { 1 });
    let (help, _) = succeed(terse(tempfile::tempdir()?.path()).args(subcommand).arg("--help"))?;
    for option in words.iter().filter(|word| word.starts_with("--")) {
        ensure!(help.split_whitespace().any(|word| word == *option), "there is no {option}");
    }
    Ok(())
}

#[test]
fn commands_in_the_text_exist_with_their_options() {
    for page in Page::all() {
        for code in page.inline_code.iter().filter(|code| code.starts_with("terse ")) {
            check_synopsis(code).unwrap_or_else(|error| panic!("{}: `{code}`: {error}", page.path));
        }
    }
    assert!(check_synopsis("terse filters lint").is_err() && check_synopsis("terse stats [--all]").is_err());
}

#[test]
fn links_lead_to_files_and_headings() {
    for page in Page::all() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let here = Path::new(ROOT).join(&page.path);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            let has_anchor =
                || Page::read(target.to_str().unwrap()).anchors.iter().any(|name| name == anchor);
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{}: {link}", page.path);
        }
    }
}
