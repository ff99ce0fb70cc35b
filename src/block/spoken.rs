//! Agents that make no tool calls in the API's sense: the call is in the model's text, and its
//! result in a user message.

use super::Call;

const AIDER_COMMAND: &str = "I ran this command:\n\n";
const AIDER_OUTPUT: &str = "\n\nAnd got this output:\n\n";
/// Before the output of each command that the model suggested.
const AIDER_SUGGESTED: &str = "Output from ";
const CLINE_RESULT: &str = "] Result:";
const OPENHANDS_RESULT: &str = "EXECUTION RESULT of [";
const OPENHANDS_CALL: &str = "<function=";

/// Whether the model's text may hold a call.
pub(crate) fn may_hold_call(reply: &str) -> bool {
    reply.contains("```") || reply.contains(OPENHANDS_CALL)
}

/// The length of the words with which such an agent names the call that `text` answers.
pub(super) fn header_length(text: &str) -> usize {
    let after = |needle: &str| text.find(needle).map(|at| at + needle.len());
    match () {
        () if text.starts_with(AIDER_COMMAND) => after(AIDER_OUTPUT),
        () if text.starts_with(OPENHANDS_RESULT) => after("]:\n"),
        () if cline_header(text).is_some() => {
            after(CLINE_RESULT).map(|end| end + usize::from(text[end..].starts_with('\n')))
        }
        _ => None,
    }
    .unwrap_or(0)
}

/// `[execute_command for 'ls'] Result:` gives the tool and its subject.
fn cline_header(text: &str) -> Option<(&str, &str)> {
    let (tool, rest) = text.strip_prefix('[')?.split_once(" for '")?;
    let subject = rest.split_once(CLINE_RESULT)?.0.strip_suffix('\'')?;
    tool.bytes().all(|b| b.is_ascii_lowercase() || b == b'_').then_some((tool, subject))
}

/// The call that a user message answers. `reply` is the model's message before it.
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
    if text.starts_with(AIDER_SUGGESTED) {
        return suggested_commands(text, reply);
    }
    if let Some(rest) = text.strip_prefix(OPENHANDS_RESULT) {
        return tagged_call(rest.split_once("]:\n")?.0, reply);
    }
    if !text.starts_with("<returncode>") && !text.ends_with("\nbash-$") {
        return None;
    }
    let fence = reply.rsplit("```").nth(1).filter(|_| reply.matches("```").count() >= 2)?;
    Some(Call::shell(fence.split_once('\n')?.1.trim_end()))
}

/// A person may start a message with the same words, so the command must be a line of the reply.
fn suggested_commands(text: &str, reply: &str) -> Option<Call> {
    let commands: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix(AIDER_SUGGESTED)).collect();
    let first = commands.first().filter(|first| !first.is_empty())?;
    reply.lines().any(|line| line.trim() == *first).then(|| Call::shell(&commands.join("\n")))
}

/// `<function=NAME>`, with a `<parameter=KEY>VALUE</parameter>` for each argument.
fn tagged_call(name: &str, reply: &str) -> Option<Call> {
    let parameters = reply.rsplit_once(OPENHANDS_CALL)?.1.strip_prefix(name)?.split("<parameter=").skip(1);
    let arguments: Vec<(&str, &str)> =
        parameters.filter_map(|parameter| parameter.split_once("</parameter>")?.0.split_once('>')).collect();
    Some(Call::new(name, &arguments))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(text: &str, reply: &str) -> Option<String> {
        Some(call_in_text(text, reply)?.command()?.line().to_owned())
    }

    #[test]
    fn the_command_comes_from_the_header_or_the_reply() {
        let tagged = "<function=execute_bash>\n<parameter=command>make</parameter>\n</function>";
        assert_eq!(command("EXECUTION RESULT of [execute_bash]:\nok", tagged).unwrap(), "make");
        let fenced = "```bash\nmake\ncat a\n```";
        assert_eq!(command("Output from make\nok\nOutput from cat a\nx", fenced).unwrap(), "make\ncat a");
        assert_eq!(command("Output from the build is wrong\nSee why.", fenced), None);
    }
}
