//! The lines that coding agents put around a tool's output.

use std::ops::Range;

use serde_json::value::RawValue;

use super::{Call, Tool};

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
    // Cline
    "Command executed",
];
const TAIL_LINES: &[&str] = &[
    "</output>",
    "</untrusted_context>",
    "</content>",
    "</file>",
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
const AIDER_COMMAND: &str = "I ran this command:\n\n";
const AIDER_OUTPUT: &str = "\n\nAnd got this output:\n\n";
const CLINE_RESULT: &str = "] Result:";

pub(crate) fn unwrap(text: &str, tool: Tool) -> Unwrapped {
    let start = head_length(text, tool);
    let end = start + body_length(&text[start..]);
    let failed = text[..start].lines().chain(text[end..].lines()).any(reports_failure);
    Unwrapped { body: start..end, failed }
}

fn head_length(text: &str, tool: Tool) -> usize {
    let after = |needle: &str| text.find(needle).map(|at| at + needle.len());
    let mut start = match () {
        () if text.starts_with(AIDER_COMMAND) => after(AIDER_OUTPUT),
        () if cline_header(text).is_some() => {
            after(CLINE_RESULT).map(|end| end + usize::from(text[end..].starts_with('\n')))
        }
        _ => None,
    }
    .unwrap_or(0);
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
        if matches!(line, "<output>\n" | "<content>\n") {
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

/// `[execute_command for 'ls'] Result:` gives the tool and its subject.
fn cline_header(text: &str) -> Option<(&str, &str)> {
    let (tool, rest) = text.strip_prefix('[')?.split_once(" for '")?;
    let subject = rest.split_once(CLINE_RESULT)?.0.strip_suffix('\'')?;
    tool.bytes().all(|b| b.is_ascii_lowercase() || b == b'_').then_some((tool, subject))
}

/// The call that a user message answers, for agents that make no tool calls in the API's sense.
/// `reply` is the model's message before it.
pub(crate) fn call_in_text(text: &str, reply: &str) -> Option<Call> {
    if let Some((tool, subject)) = cline_header(text) {
        return Some(Call::new(
            tool,
            &[(if tool == "execute_command" { "command" } else { "path" }, subject)],
        ));
    }
    if let Some((command, _)) =
        text.strip_prefix(AIDER_COMMAND).and_then(|rest| rest.split_once(AIDER_OUTPUT))
    {
        return Some(Call::shell(command));
    }
    if !text.starts_with("<returncode>") && !text.ends_with("\nbash-$") {
        return None;
    }
    let fence = reply.rsplit("```").nth(1).filter(|_| reply.matches("```").count() >= 2)?;
    Some(Call::shell(fence.split_once('\n')?.1.trim_end()))
}

/// Where a JSON wrapper holds the output as a string, quotes included, and whether it reports a
/// failure. Codex writes `{"output": …, "exit_code": …}` and Cline `[{"query": …, "result": …}]`.
pub(crate) fn nested_output(text: &str) -> Option<(Range<usize>, bool)> {
    #[derive(serde::Deserialize)]
    struct Wrapper<'a> {
        #[serde(borrow, alias = "result")]
        output: &'a RawValue,
        exit_code: Option<i64>,
        metadata: Option<Metadata>,
        success: Option<bool>,
    }
    #[derive(serde::Deserialize)]
    struct Metadata {
        exit_code: Option<i64>,
    }
    let wrapper: Wrapper<'_> = if text.starts_with("{\"output\"") || text.starts_with("{\"chunk_id\"") {
        serde_json::from_str(text).ok()?
    } else if text.starts_with("[{\"query\"") {
        let [only] = serde_json::from_str(text).ok()?;
        only
    } else {
        return None;
    };
    let output = wrapper.output.get();
    let start = output.as_ptr().addr() - text.as_ptr().addr();
    let code = wrapper.exit_code.or(wrapper.metadata.and_then(|metadata| metadata.exit_code));
    output.starts_with('"').then_some((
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
            ("BODY\n<shellId: 7 completed with exit code 10>", true),
            ("I ran this command:\n\nls\n\nAnd got this output:\n\nBODY", false),
        ] {
            let found = unwrap(text, Tool::Shell);
            assert_eq!((&text[found.body], found.failed), ("BODY", failed), "{text}");
        }
    }

    #[test]
    fn json_wrappers_give_their_output() {
        for text in [
            r#"{"output":"a\n","metadata":{"exit_code":1}}"#,
            r#"[{"query":"ls","result":"a\n","success":false}]"#,
        ] {
            let (span, failed) = nested_output(text).unwrap();
            assert_eq!((&text[span], failed), (r#""a\n""#, true));
        }
    }
}
