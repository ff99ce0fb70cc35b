//! The lines that coding agents put around a tool's output.

use std::ops::Range;

use serde_json::value::RawValue;

use super::{Call, Command, Tool, spoken};

/// Where the tool's own output lies, and what the wrapper says of its exit.
pub(crate) struct Unwrapped {
    pub(crate) body: Range<usize>,
    pub(crate) failed: bool,
}

const HEAD_LINES: &[&str] = &[
    // Claude Code
    "Exit code ",
    // Codex
    "Exit code: ",
    "Chunk ID: ",
    "Wall time",
    "Process exited with code ",
    "Process running with session ID ",
    "Original token count: ",
    "Total output lines: ",
    "Script completed",
    "Script failed",
    "Script running",
    // mini-swe-agent, Gemini CLI, OpenCode
    "<returncode>",
    "<output>",
    "<untrusted_context>",
    "<path>",
    "<type>",
    "<content>",
    "<file>",
    // Cline, Roo Code
    "Command executed",
    "<files>",
    "<content lines=",
];
const TAIL_LINES: &[&str] = &[
    "</output>",
    "</untrusted_context>",
    "</content>",
    "</file>",
    "</files>",
    // Gemini CLI
    "Error: (none)",
    "Exit Code: ",
    "Signal: ",
    "Background PIDs: ",
    "Process Group PGID: ",
    // Copilot CLI, pi, SWE-agent
    "<shellId: ",
    "<exited with exit code ",
    "Command exited with code ",
    "(Open file: ",
    "(Current directory: ",
    "bash-$",
];
const TAIL_SECTIONS: [(&str, &str); 3] = [
    ("<system-reminder>", "</system-reminder>"),
    ("<bash_metadata>", "</bash_metadata>"),
    ("<environment_details>", "</environment_details>"),
];
/// Wrappers are short. The bound keeps output that imitates one from being taken for it whole.
const MAX_LINES: usize = 8;

pub(crate) fn unwrap(text: &str, tool: Tool) -> Unwrapped {
    let start = head_length(text, tool);
    let end = start + body_length(&text[start..]);
    let failed = text[..start].lines().chain(text[end..].lines()).any(reports_failure);
    Unwrapped { body: start..end, failed }
}

fn head_length(text: &str, tool: Tool) -> usize {
    let mut start = spoken::header_length(text);
    for line in text[start..].split_inclusive('\n').take(MAX_LINES) {
        let rest = &text[start..];
        if tool == Tool::Shell && rest.starts_with("Command: ") && rest.contains("\nDirectory: ") {
            return start + rest.find("\nOutput: ").map_or(0, |at| at + "\nOutput: ".len());
        } else if line == "Output:\n" && start > 0 {
            return start + line.len();
        } else if tool == Tool::Shell && line.starts_with("Output: ") {
            return start + "Output: ".len();
        } else if !HEAD_LINES.iter().any(|prefix| line.starts_with(prefix)) || line.len() > 400 {
            break;
        }
        start += line.len();
        if line == "<output>\n" || line.starts_with("<content") && line.ends_with(">\n") {
            break;
        }
    }
    start
}

fn body_length(text: &str) -> usize {
    let mut end = text.len();
    for _ in 0..MAX_LINES {
        let rest = text[..end].trim_end_matches('\n');
        let section = TAIL_SECTIONS
            .iter()
            .find(|(_, close)| rest.ends_with(close))
            .and_then(|(open, _)| rest.rfind(open));
        let line = memchr::memrchr(b'\n', rest.as_bytes()).map_or(0, |at| at + 1);
        match section
            .or_else(|| TAIL_LINES.iter().any(|prefix| rest[line..].starts_with(prefix)).then_some(line))
        {
            // The line break goes with the wrapper, so that no edit can join the two.
            Some(start) => end = text[..start].trim_end_matches('\n').len(),
            None => break,
        }
    }
    end
}

fn reports_failure(line: &str) -> bool {
    const LABELS: [&str; 7] = [
        "Exit code: ",
        "Exit code ",
        "Exit Code: ",
        "Process exited with code ",
        "Command exited with code ",
        "<returncode>",
        "Signal: ",
    ];
    let code = LABELS
        .iter()
        .find_map(|label| line.strip_prefix(label))
        .or_else(|| Some(line.strip_suffix('>')?.rsplit_once("exit code ")?.1));
    line.starts_with("Script failed")
        || code.is_some_and(|code| code.starts_with(|c| matches!(c, '1'..='9' | '-' | 'S')))
}

/// Where a JSON wrapper holds the output as a string, quotes included, and whether it reports a
/// failure. Codex writes `{"output": …, "exit_code": …}`, Cline `[{"query": …, "result": …}]`, and
/// many a tool of an app's own `{"stdout": …}`.
pub(crate) fn nested_output(text: &str, call: Option<&Call>) -> Option<(Range<usize>, bool)> {
    #[derive(serde::Deserialize)]
    struct Wrapper<'a> {
        #[serde(borrow, alias = "result", alias = "stdout")]
        output: &'a RawValue,
        #[serde(alias = "exitCode", alias = "returncode")]
        exit_code: Option<i64>,
        metadata: Option<Metadata>,
        success: Option<bool>,
    }
    #[derive(serde::Deserialize)]
    struct Metadata {
        exit_code: Option<i64>,
    }
    let first_key = text.strip_prefix("{\"").and_then(|rest| rest.split_once('"')).map(|(key, _)| key);
    let wrapper: Wrapper<'_> = if let Some("output" | "chunk_id" | "stdout" | "exit_code") = first_key {
        serde_json::from_str(text).ok()?
    } else if text.starts_with("[{\"query\"") {
        let [only] = serde_json::from_str(text).ok()?;
        only
    } else {
        return None;
    };
    let output = wrapper.output.get();
    let start = output.as_ptr().addr() - text.as_ptr().addr();
    let is_codex = first_key == Some("chunk_id")
        || wrapper.metadata.as_ref().is_some_and(|metadata| metadata.exit_code.is_some());
    let code = wrapper.exit_code.or(wrapper.metadata.and_then(|metadata| metadata.exit_code));
    // An API's answer can have the same keys, but not those that only Codex writes.
    let mut programs = call.and_then(Call::command).into_iter().flat_map(Command::programs);
    let is_answer = first_key.is_some()
        && !is_codex
        && programs.any(|program| matches!(program.name(), "curl" | "wget" | "http" | "gh" | "aws"));
    (output.starts_with('"') && !is_answer).then_some((
        start..start + output.len(),
        code.is_some_and(|code| code != 0) || wrapper.success == Some(false),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agents_wrapper_is_set_apart() {
        for (text, failed) in [
            ("Exit code 2\nBODY\n\n<system-reminder>\nnote\n</system-reminder>\n", true),
            (
                "Chunk ID: 1a\nWall time: 0.1 seconds\nProcess exited with code 0\nOriginal token count: 2\nOutput:\nBODY",
                false,
            ),
            (
                "Command: a\nb\nDirectory: (root)\nOutput: BODY\nError: (none)\nExit Code: 1\nSignal: (none)\nProcess Group PGID: 7",
                true,
            ),
            ("<untrusted_context>\nOutput: BODY\nProcess Group PGID: 7\n</untrusted_context>", false),
            ("<path>/a</path>\n<type>file</type>\n<content>\nBODY\n</content>", false),
            ("<returncode>-9</returncode>\n<output>\nBODY\n</output>", true),
            ("[execute_command for 'ls'] Result:\nCommand executed.\nOutput:\nBODY", false),
            (
                "<files>\n<file><path>a</path>\n<content lines=\"1-1\">\nBODY\n</content>\n</file>\n</files>",
                false,
            ),
            ("EXECUTION RESULT of [execute_bash]:\nBODY", false),
            ("BODY\n<shellId: 7 completed with exit code 10>", true),
            ("I ran this command:\n\nls\n\nAnd got this output:\n\nBODY", false),
        ] {
            let found = unwrap(text, Tool::Shell);
            assert_eq!((&text[found.body], found.failed), ("BODY", failed), "{text}");
        }
    }

    #[test]
    fn an_apis_answer_is_no_wrapper() {
        let curl = Call::shell("curl -s localhost/run");
        assert_eq!(nested_output(r#"{"stdout":"a","exit_code":0}"#, Some(&curl)), None);
        assert!(nested_output(r#"{"output":"a","metadata":{"exit_code":0}}"#, Some(&curl)).is_some());
    }

    #[test]
    fn json_wrappers_give_their_output() {
        for text in [
            r#"{"output":"a\n","metadata":{"exit_code":1}}"#,
            r#"{"stdout":"a\n","stderr":"","returncode":2}"#,
            r#"[{"query":"ls","result":"a\n","success":false}]"#,
        ] {
            let (span, failed) = nested_output(text, None).unwrap();
            assert_eq!((&text[span], failed), (r#""a\n""#, true));
        }
    }
}
