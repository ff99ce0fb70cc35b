//! `terse wrap`, with shell scripts standing in for the agents.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::gateway::rig::{self, CHAT, Gateway, Mock};
use crate::home::{Home, unused_url};

impl Home {
    fn wrap(&self, gateway: &Gateway, words: &[&str]) -> Command {
        let mut command = self.terse(gateway.data.path(), &gateway.url);
        command.arg("wrap").args(words);
        command
    }
}

fn stdout(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap().trim().to_owned()
}

fn refusal(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), &*stdout), (Some(1), &b""[..]));
    String::from_utf8(stderr).unwrap()
}

/// `text` with each of the gateway's named upstreams spelt `<its base URL>`.
async fn resolved(gateway: &Gateway, text: String) -> String {
    let (_, listing) = gateway.api("GET", "/api/upstreams", Value::Null).await;
    listing["upstreams"].as_object().unwrap().iter().fold(text, |text, (name, upstream)| {
        let base = upstream["baseUrl"].as_str().unwrap();
        text.replace(&format!("{}/to/{name}", gateway.url), &format!("<{base}>"))
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn requests_go_on_to_the_agents_own_base_url() {
    let (own, other) = (Mock::ok().await, Mock::ok().await);
    let (gateway, home) = (Gateway::before(&other), Home::new(&["claude"], "echo $ANTHROPIC_BASE_URL"));
    let url = stdout(home.wrap(&gateway, &["claude"]).env("ANTHROPIC_BASE_URL", format!("{}/team", own.url)));
    let path = format!("{}{CHAT}", url.strip_prefix(&gateway.url).unwrap());
    assert_eq!(gateway.post(&path, &rig::chat("m", "hi")).send().await.unwrap().status(), 200);
    assert!(own.last().is_compressed() && other.seen().is_empty());
    assert_eq!(own.last().uri, format!("/team{CHAT}"));
    // An agent that a wrapped one starts is not wrapped twice.
    assert_eq!(stdout(home.wrap(&gateway, &["claude"]).env("ANTHROPIC_BASE_URL", &url)), url);
}

#[tokio::test]
async fn each_agents_settings_are_followed() {
    let gateway = Gateway::start(&[]);
    let provider = "model_provider = 'p'\n[model_providers.p]\nbase_url = 'http://127.0.0.1:1/v1'\n";
    let claude = "{\"env\":\n{\"ANTHROPIC_BASE_URL\": \"http://127.0.0.1:1\"}}\n";
    for (words, file, content, expected) in [
        (
            "claude --help",
            ".claude/settings.json",
            claude,
            r#"{"ANTHROPIC_BASE_URL":"<http://127.0.0.1:1>"}} --help"#,
        ),
        (
            "codex exec",
            ".codex/config.toml",
            provider,
            r#"-c model_providers.p.base_url="<http://127.0.0.1:1/v1>" exec"#,
        ),
        ("codex -p a", ".codex/a.config.toml", provider, r#"base_url="<http://127.0.0.1:1/v1>" -p a"#),
        (
            "codex e -c openai_base_url=http://127.0.0.1:2 hi",
            "x",
            "",
            r#":2 -c openai_base_url="<http://127.0.0.1:2>" hi"#,
        ),
        (
            "gemini",
            ".gemini/.env",
            "export GOOGLE_GEMINI_BASE_URL='http://127.0.0.1:1'\n",
            "<http://127.0.0.1:1>",
        ),
        (
            "aider a",
            ".aider.conf.yml",
            "openai-api-base: http://127.0.0.1:1 # own\n",
            "--openai-api-base <http://127.0.0.1:1>",
        ),
    ] {
        let words: Vec<_> = words.split(' ').collect();
        let home = Home::new(&words[..1], r#"echo "$@" $GOOGLE_GEMINI_BASE_URL"#);
        for content in [content.to_owned(), format!("\u{feff}\r\n{}\r\n", content.replace('\n', "\r\n"))] {
            home.write(file, &content);
            let seen = resolved(&gateway, stdout(&mut home.wrap(&gateway, &words))).await;
            assert!(seen.contains(expected), "{seen}");
            assert_eq!(fs::read_to_string(home.path(file)).unwrap(), content);
        }
    }
}

#[tokio::test]
async fn a_projects_base_url_needs_confirming() {
    let (gateway, home) = (Gateway::start(&[]), Home::new(&["claude"], "echo $ANTHROPIC_BASE_URL"));
    home.write("project/.claude/settings.json", r#"{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}"#);
    assert!(refusal(&mut home.wrap(&gateway, &["claude"])).contains(".claude/settings.json sets a base URL"));
    let confirmed = stdout(home.wrap(&gateway, &["claude"]).env("ANTHROPIC_BASE_URL", "http://127.0.0.1:1"));
    assert_eq!(resolved(&gateway, confirmed).await, "<http://127.0.0.1:1>");
}

#[test]
fn the_exit_code_and_signals_are_the_agents() {
    let (gateway, home) = (Gateway::start(&[]), Home::new(&["codex"], r#"eval "$3""#));
    home.write(".codex/config.toml", "openai_base_url = 'http://127.0.0.1:1'");
    assert_eq!(home.wrap(&gateway, &["codex", "exit 7"]).status().unwrap().code(), Some(7));
    assert_eq!(home.wrap(&gateway, &["codex", "kill -TERM $$"]).status().unwrap().signal(), Some(15));
}

#[test]
fn agents_that_start_together_share_a_gateway_that_outlives_them() {
    // As Ctrl-C does, each signals its whole process group.
    let (home, data, url) = (Home::new(&["claude"], "kill -TERM 0"), TempDir::new().unwrap(), unused_url());
    let start = || {
        let mut command = home.terse(data.path(), &url);
        command.args(["wrap", "claude"]).env("ANTHROPIC_BASE_URL", "http://127.0.0.1:1");
        command.process_group(0).output().unwrap()
    };
    let outputs =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(start)).map(|run| run.join().unwrap()));
    let said: String = outputs.iter().map(|output| String::from_utf8_lossy(&output.stderr)).collect();
    let stats = home.terse(data.path(), &url).arg("stats").status().unwrap();
    let kills: Vec<_> = said.split('`').filter(|part| part.starts_with("kill ")).collect();
    kills.iter().for_each(|kill| _ = Command::new("sh").args(["-c", kill]).status());
    assert!(stats.success() && kills.len() == 1, "{said}");
    assert!(outputs.iter().all(|output| output.status.signal() == Some(15)), "{said}");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_stands_in_the_way_is_named() {
    let (stranger, home, data) =
        (Mock::ok().await, Home::new(&["codex"], "echo ran"), TempDir::new().unwrap());
    let wrap = |agent| refusal(home.terse(data.path(), &stranger.url).args(["wrap", agent]));
    assert!(wrap("vim").contains("expected one of claude, codex"));
    assert!(wrap("claude").contains("`claude` is not on the PATH"));
    home.write(".codex/config.toml", "\nmodel =");
    assert!(wrap("codex").contains("config.toml: TOML parse error at line 2"));
    home.write(".codex/config.toml", "openai_base_url = 'http://127.0.0.1:1'");
    assert!(wrap("codex").contains("is not a terse gateway"));
    assert!(stranger.seen().iter().all(|request| !request.headers.contains_key("authorization")));
}
