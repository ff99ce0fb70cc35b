//! `terse compress`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const BODY: &str =
    r#"{"messages":[{"role":"tool","content":"\u001b[1m\u001b[31merror\u001b[0m: no such file"}]}"#;
const SHORTER: &str = r#"{"messages":[{"role":"tool","content":"error: no such file"}]}"#;

/// Whether it succeeded, its output and its errors. `settings.json` holds `settings`.
fn compress(arguments: &[&str], settings: &str, input: &str) -> (bool, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("settings.json"), settings).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_terse"));
    command.arg("compress").args(arguments).current_dir(&folder).env("TERSE_DATA_DIR", folder.path());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (
        output.status.success(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn a_body_is_read_bare_or_recorded_and_with_a_bom() {
    for input in [
        BODY.to_owned(),
        format!("\u{feff}{BODY}"),
        format!(r#"{{"path":"/v1/chat/completions","body":{BODY}}}"#),
    ] {
        assert_eq!(compress(&[], "", &input), (true, SHORTER.into(), String::new()));
    }
    assert_eq!(compress(&["--mode", "OFF"], "", BODY).1, BODY);
    assert_eq!(
        compress(&[], "", "{oops"),
        (true, "{oops".into(), "terse: left unchanged: unreadable body: not JSON at byte 1\n".into())
    );
}

#[test]
fn each_line_gets_an_answer() {
    let line = json!({"path": "/v1/chat/completions", "body": BODY});
    let (_, out, _) = compress(&["--jsonl"], "", &format!("{line}\r\n\r\nnonsense\n{line}"));
    let answers: Vec<Value> = out.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(answers.iter().map(|answer| &answer["body"]).collect::<Vec<_>>(), [SHORTER, "", SHORTER]);
    assert!(answers[1]["error"].as_str().unwrap().starts_with("line 3: "));
}

#[test]
fn settings_apply_and_a_mistake_names_the_file_and_the_field() {
    let with = |settings, input| compress(&["--config", "settings.json"], settings, input);
    assert_eq!(with("\u{feff}{\r\n\"enabled\": false\r\n}\r\n", BODY).1, BODY);
    let (succeeded, _, errors) = with(r#"{"stackedPipeline": ["rkt"]}"#, "");
    assert!(
        !succeeded && errors.starts_with("terse: settings.json: stackedPipeline[0]: unknown engine `rkt`"),
        "{errors}"
    );
}
