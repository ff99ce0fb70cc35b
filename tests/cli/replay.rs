//! `terse replay`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

const CLAUDE: &str = include_str!("logs/claude.jsonl");

fn replay(home: &Path, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_terse"));
    command.env_clear().env("HOME", home).current_dir(home).arg("replay").args(args).output().unwrap()
}

fn home_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    home
}

fn printed(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn refused(output: Output) -> String {
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn it_finds_each_agents_logs_and_shows_no_arguments() {
    let codex = zstd::encode_all(&include_bytes!("logs/codex.jsonl")[..], 1).unwrap();
    let gemini = include_bytes!("logs/gemini.jsonl");
    let secret_first = CLAUDE.replace("acme deploy --token hunter2", "KEY=hunter2 ./login hunter2");
    let home = home_with(&[
        (".claude/projects/-app/a.jsonl", secret_first.as_bytes()),
        (".codex/sessions/2026/01/01/rollout-a.jsonl.zst", &codex),
        (".gemini/tmp/app/chats/session-a.jsonl", gemini),
        // What is left of the same session from an older version, and a file that is no log.
        (".gemini/tmp/app/chats/session-a.json", gemini),
        (".gemini/tmp/app/checkpoint.json", gemini),
    ]);
    let table = printed(replay(home.path(), &["--html"]));
    assert!(table.contains("(2 from Claude Code, 2 from Codex, 2 from Gemini CLI): 12 requests"), "{table}");
    let page = fs::read_to_string(home.path().join("terse-replay.html")).unwrap();
    for report in [&table, &page] {
        assert!(
            ["safe", "ultra", "acme deploy", "login"].iter().all(|word| report.contains(word)),
            "{report}"
        );
        assert!(!report.contains("hunter2") && !report.contains("site_keys"));
    }
    assert!(!page.contains("<script") && !page.contains("http"));
}

#[test]
fn a_command_with_a_filter_is_not_listed() {
    let home = home_with(&[("a.jsonl", CLAUDE.replace("acme deploy", "cargo build").as_bytes())]);
    assert!(!printed(replay(home.path(), &["a.jsonl"])).contains("no filter"));
}

#[test]
fn the_bill_follows_the_cache_prices() {
    let (prompt, before, after) =
        ("Why?", "\u{1b}[1m\u{1b}[31merror\u{1b}[0m: see src/a_b.rs", "error: see src/a_b.rs");
    let call = json!({"function": {"name": "read", "arguments": "src/a_b.rs"}});
    let body = json!({"messages": [
        {"role": "tool", "content": before},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "user", "content": prompt},
    ]});
    let home = home_with(&[("body.json", body.to_string().as_bytes())]);
    let report: Value = printed(replay(home.path(), &[".", "--mode", "safe", "--json"])).parse().unwrap();

    let count = |text| tower_terse::count_tokens(text) as f64;
    let bill = |first| count(first) * 1.35 + (count("read") + count("src/a_b.rs") + count(prompt)) * 1.25;
    let safe = &report["safe"];
    assert!((safe["bill_saved"].as_f64().unwrap() - 100.0 * (1.0 - bill(after) / bill(before))).abs() < 0.01);
    assert_eq!(
        json!([safe["turns"], safe["quotes"], safe["quotes_kept"], safe["breaks"]]),
        json!([2, 1, 100.0, 0])
    );
    assert_eq!(report.as_object().unwrap().len(), 1);
}

#[test]
fn a_messy_log_gives_the_same_figures() {
    let messy = format!("\u{feff}{}not json\r\n{{\"type\":\"user\",\"mess", CLAUDE.replace('\n', "\r\n\r\n"));
    let home = home_with(&[("clean.jsonl", CLAUDE.as_bytes()), ("messy.jsonl", messy.as_bytes())]);
    let [clean, messy] = ["clean.jsonl", "messy.jsonl"].map(|file| replay(home.path(), &[file, "--json"]));
    assert!(String::from_utf8_lossy(&messy.stderr).contains("Skipped 2 broken lines"));
    assert_eq!(printed(clean), printed(messy));
}

#[test]
fn mistakes_are_named_and_no_log_is_overwritten() {
    let home = home_with(&[("a.jsonl", CLAUDE.as_bytes()), ("other.json", b"{}")]);
    assert!(refused(replay(home.path(), &[])).contains("sessions"));
    assert!(refused(replay(home.path(), &["missing.jsonl"])).contains("missing.jsonl"));
    assert!(refused(replay(home.path(), &["other.json"])).contains("no conversation"));
    assert!(refused(replay(home.path(), &["--html", "a.jsonl"])).contains(".html"));
    assert_eq!(fs::read_to_string(home.path().join("a.jsonl")).unwrap(), CLAUDE);
}
