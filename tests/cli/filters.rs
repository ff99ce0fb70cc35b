//! `terse filter` and `terse filters`.

use std::fs::{self, File};
use std::process::Command;

use tempfile::TempDir;

const FILTER: &str = r#"
[filters.deploy]
match_command = "^deploy"
strip_lines_matching = ["^waiting"]

[[tests.deploy]]
name = "drops the waiting"
input = "waiting\nlive"
expected = "live"
"#;
const LOG: &str = "waiting for the first node\nwaiting for the second node\nlive\n";
const FILTERED: &str = "live\n[2 filtered lines omitted]\n";

/// A project with a data folder of its own.
struct Project(TempDir);

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join(".rtk")).unwrap();
        files.iter().for_each(|(name, content)| fs::write(folder.path().join(name), content).unwrap());
        Self(folder)
    }

    /// Whether it succeeded, and its two outputs.
    fn run(&self, arguments: &[&str], input: &[u8]) -> (bool, Vec<u8>, String) {
        let folder = self.0.path();
        fs::write(folder.join("input"), input).unwrap();
        let mut terse = Command::new(env!("CARGO_BIN_EXE_terse"));
        terse.args(arguments).current_dir(folder).env_clear().env("TERSE_DATA_DIR", folder.join("data"));
        let output = terse.stdin(File::open(folder.join("input")).unwrap()).output().unwrap();
        (output.status.success(), output.stdout, String::from_utf8(output.stderr).unwrap())
    }

    fn text(&self, arguments: &str) -> (bool, String) {
        let (succeeded, out, errors) = self.run(&arguments.split(' ').collect::<Vec<_>>(), LOG.as_bytes());
        (succeeded, String::from_utf8(out).unwrap() + &errors)
    }
}

#[test]
fn filter_shortens_output_and_passes_other_bytes_on() {
    let project = Project::with(&[]);
    let log = b"test adds_tax ... ok\ntest rounds_up ... ok\ntest refunds ... FAILED\n";
    let (_, out, _) = project.run(&["filter", "--command", "cargo test"], log);
    assert_eq!(out, b"[2 passing-test lines omitted]\ntest refunds ... FAILED\n");
    assert_eq!(project.run(&["filter"], b"caf\xe9\r").1, b"caf\xe9\r");
    let (_, trial, _) = project.run(&["filters", "test", "--command", "cargo test"], log);
    let trial: serde_json::Value = serde_json::from_slice(&trial).unwrap();
    assert_eq!(
        (&trial["detection"]["type"], &trial["techniquesUsed"][0]),
        (&"test-cargo".into(), &"rtk-filter".into())
    );
}

#[test]
fn verify_fails_on_a_failing_test_or_a_bad_file_and_goes_on() {
    let failing = FILTER.replace("= \"live\"", "= \"dead\"");
    let project = Project::with(&[("good.toml", FILTER), ("failing.toml", &failing), ("bad.json", "{")]);
    assert!(project.text("filters verify").0);
    assert_eq!(project.text("filters verify good.toml"), (true, "good.toml: 1 of 1 tests passed\n".into()));
    for (file, report) in
        [("failing.toml", "FAILED deploy: drops the waiting"), ("bad.json", "bad.json: EOF")]
    {
        let (succeeded, text) = project.text(&format!("filters verify {file} good.toml"));
        assert!(!succeeded && text.contains(report) && text.contains("good.toml: 1 of 1"), "{text}");
        assert!(!project.text(&format!("filters import {file}")).0);
    }
}

#[test]
fn import_installs_a_file_and_replaces_none_unasked() {
    let project = Project::with(&[("mine.toml", FILTER)]);
    assert!(project.text("filters import mine.toml").0);
    assert_eq!(project.text("filter --command deploy").1, FILTERED);
    assert!(project.text("filters list").1.starts_with("deploy             global"));
    fs::write(project.0.path().join("mine.toml"), FILTER.replace("^deploy", "^ship")).unwrap();
    assert!(!project.text("filters import mine.toml").0);
    assert!(project.text("filters import --overwrite mine.toml").0);
    assert_eq!(project.text("filter --command ship").1, FILTERED);
    assert_eq!(
        fs::read_to_string(project.0.path().join("data/rtk/filters.d/mine.toml.bak")).unwrap(),
        FILTER
    );
}

#[test]
fn an_empty_file_is_not_installed() {
    let (succeeded, text) = Project::with(&[("empty.json", "")]).text("filters import empty.json");
    assert!(!succeeded && text.contains("empty.json: the file has no filters"), "{text}");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let project = Project::with(&[("log", "no final line feed")]);
    let mut terse = Command::new(env!("CARGO_BIN_EXE_terse"));
    terse.args(["filter", "log"]).current_dir(&project.0).env("TERSE_DATA_DIR", project.0.path());
    let output = terse.stdout(File::create("/dev/full").unwrap()).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("No space left"));
}

#[test]
fn a_projects_filters_wait_for_trust() {
    let project = Project::with(&[(".rtk/filters.toml", FILTER)]);
    let (_, text) = project.text("filter --command deploy");
    assert!(text.starts_with(LOG) && text.contains("terse filters trust"), "{text}");
    assert!(project.text("filters trust").0);
    assert_eq!(project.text("filter --command deploy").1, FILTERED);
}
