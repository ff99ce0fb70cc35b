//! Tool calls, and what each agent's tool names and arguments mean.

use std::hash::{BuildHasher, Hash, Hasher};

use super::{Command, prints};

/// The kind of a tool, told from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// Runs a command, or fetches more of a running one's output.
    Shell,
    /// Shows a file.
    Read,
    /// Searches or lists files.
    Search,
    /// Writes or changes a file.
    Edit,
    /// Any other tool.
    Other,
    /// The request does not hold the call.
    Unknown,
}

impl Tool {
    fn named(name: &str, has_command: bool) -> Self {
        // An MCP tool is `mcp__server__tool`; the server's name says nothing about the tool.
        let own = name.rsplit("__").next().unwrap_or(name);
        let mut spaced = String::with_capacity(own.len() + 4);
        let mut after_lowercase = false;
        for c in own.chars() {
            if c.is_ascii_uppercase() && after_lowercase {
                spaced.push(' ');
            }
            after_lowercase = c.is_ascii_lowercase();
            spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        }
        let has = |words: &[&str]| spaced.split(' ').any(|word| words.contains(&word));
        if has(&["bash", "shell", "terminal", "powershell", "exec", "command", "commands", "cmd", "stdin"])
            && (has_command || !has(&["sql", "query"]))
            || spaced == "wait"
            || has_command && has(&["execute", "run", "launch", "process"])
        {
            Self::Shell
        } else if has(&["edit", "editor", "multiedit", "write", "replace", "patch"])
            && !has(&["todo", "todos"])
            || matches!(&*spaced, "create" | "create file")
        {
            Self::Edit
        } else if has(&["grep", "rg", "ripgrep", "glob", "ls"])
            || has(&["search", "find", "list"])
                && has(&["file", "files", "code", "codebase", "dir", "directory"])
        {
            Self::Search
        } else if has(&[
            "read", "readfile", "view", "cat", "open", "file", "files", "contents", "blob", "diff",
        ]) {
            Self::Read
        } else {
            Self::Other
        }
    }
}

/// A tool call made by the model.
#[derive(Clone, Debug)]
pub struct Call {
    name: String,
    tool: Tool,
    command: Option<Command>,
    path: Option<String>,
    /// Whether the call asks for part of a file only.
    pub(crate) ranged: bool,
    /// Whether an argument names a JSON file.
    pub(crate) names_json: bool,
    /// Whether a tool of no known kind is given a file's address, or code that prints a file.
    pub(super) fetches_file: bool,
    /// Whether it asks for no line numbers.
    pub(super) unnumbered: bool,
    /// Whether its input holds the text that it replaces, beside the new one.
    pub(crate) replaces: bool,
    /// Equal for calls that ask for the same thing. It is compared only within one conversation.
    pub(crate) identity: u64,
    /// How many calls came before this one.
    pub(crate) number: usize,
}

const COMMAND_KEYS: &[&str] = &["command", "cmd", "script", "CommandLine"];

/// Arguments that describe or pace a call without changing what it asks for.
const INCIDENTAL: [&str; 7] = [
    "description",
    "explanation",
    "justification",
    "timeout",
    "timeout_ms",
    "yield_time_ms",
    "task_progress",
];

impl Call {
    /// A call of a shell tool.
    pub fn shell(command: &str) -> Self {
        Self::new("bash", &[("command", command)])
    }

    /// A call of the tool `name`. Each argument is a key and its value as text; a list gives its
    /// key once for each element.
    pub fn new(name: &str, arguments: &[(&str, impl AsRef<str>)]) -> Self {
        let values = |keys: &'static [&str]| {
            arguments.iter().filter(move |(key, _)| keys.contains(key)).map(|(_, value)| value.as_ref())
        };
        let tool = Tool::named(name, values(COMMAND_KEYS).next().is_some());
        let command = (tool == Tool::Shell).then(|| {
            let words: Vec<&str> = values(COMMAND_KEYS).chain(values(&["args"])).collect();
            match words[..] {
                [] => {
                    let mut lines: Vec<String> = values(&["commands", "chars", "input"])
                        .filter(|line| !line.trim().is_empty())
                        .map(str::to_owned)
                        .collect();
                    lines.extend(values(&[""]).flat_map(commands_in_script));
                    (!lines.is_empty()).then(|| Command::parse(&lines.join("\n")))
                }
                [line] => Some(Command::parse(line)),
                _ => Some(Command::from_argv(&words)),
            }
        });
        let mut identity = foldhash::quality::FixedState::default().build_hasher();
        name.hash(&mut identity);
        // What a call wrote is not asked for again, and hashing it would double its cost.
        for (key, value) in arguments.iter().filter(|(key, _)| !INCIDENTAL.contains(key)) {
            let value = value.as_ref().as_bytes();
            let telling = if tool == Tool::Edit { &value[..value.len().min(256)] } else { value };
            (key, value.len(), telling).hash(&mut identity);
        }
        Self {
            name: name.to_owned(),
            tool,
            command: command.flatten(),
            path: values(&[
                "file_path",
                "filePath",
                "path",
                "absolute_path",
                "target_file",
                "notebook_path",
                "filename",
            ])
            .next()
            .map(str::to_owned),
            identity: identity.finish(),
            ranged: arguments.iter().filter(|(key, _)| !INCIDENTAL.contains(key)).count() > 1,
            names_json: tool != Tool::Edit
                && arguments
                    .iter()
                    .any(|(key, value)| !INCIDENTAL.contains(key) && value.as_ref().contains(".json")),
            fetches_file: tool == Tool::Other
                && (values(&["url", "uri"]).any(prints::names_remote_file)
                    || values(&["code"]).any(prints::script_shows_file)),
            unnumbered: values(&["-n"]).any(|value| value == "false"),
            replaces: arguments.iter().any(|(key, _)| key.starts_with("old")),
            number: 0,
        }
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The kind of tool.
    pub fn tool(&self) -> Tool {
        self.tool
    }

    /// Whether it calls a tool of no known kind, with one of these lowercase words in its name.
    pub(crate) fn is_other_named(&self, words: &[&str]) -> bool {
        self.tool == Tool::Other && {
            let name = self.name.to_ascii_lowercase();
            words.iter().any(|word| name.contains(word))
        }
    }

    /// The command, if this is a shell tool and the call names one.
    pub fn command(&self) -> Option<&Command> {
        self.command.as_ref()
    }

    /// The file or folder that the call names.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }
}

/// The commands in a Codex code-mode script, such as `tools.exec_command({cmd: "ls"})`.
fn commands_in_script(script: &str) -> impl Iterator<Item = String> {
    script.split("exec_command(").skip(1).map(|call| {
        let literal = call
            .split_once("cmd")
            .map(|(_, rest)| rest.trim_start_matches(['"', ' ']).trim_start_matches(':').trim_start());
        let text = literal.and_then(|literal| match literal.chars().next()? {
            quote @ ('\'' | '`') => literal[1..].split(quote).next().map(str::to_owned),
            _ => serde_json::Deserializer::from_str(literal).into_iter().next()?.ok(),
        });
        // A computed command could be anything, so its output counts as file text.
        text.unwrap_or_else(|| "cat -- computed".to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_are_known_by_name() {
        for (tool, names) in [
            (
                Tool::Shell,
                "Bash exec_command run_shell_command run_commands write_stdin BashOutput PowerShell read_bash",
            ),
            (Tool::Read, "Read read_file view read_files mcp__github__get_file_contents"),
            (Tool::Search, "Grep glob grep_search search_codebase list_directory rg"),
            (Tool::Edit, "Edit write_file apply_patch replace str_replace_editor"),
            (Tool::Other, "WebSearch TodoWrite mcp__shell__list_tasks search_direct_flight"),
        ] {
            names.split(' ').for_each(|name| assert_eq!(Tool::named(name, false), tool, "{name}"));
        }
    }

    #[test]
    fn commands_come_as_text_argv_list_or_script() {
        let program = |call: Call| call.command().unwrap().programs().last().unwrap().words().join(" ");
        assert_eq!(
            program(Call::new(
                "shell",
                &[("command", "bash"), ("command", "-lc"), ("command", "cargo test")]
            )),
            "cargo test"
        );
        assert_eq!(
            program(Call::new("run_commands", &[("commands", "cd a"), ("commands", "go vet")])),
            "go vet"
        );
        assert_eq!(
            program(Call::new("exec", &[("", r#"await tools.exec_command({cmd:"git \"log\"", x: 1})"#)])),
            "git log"
        );
    }

    #[test]
    fn a_tool_that_runs_something_is_a_shell_only_with_a_command() {
        let call = Call::new("Execute", &[("command", "git"), ("args", "show"), ("args", "HEAD:a")]);
        assert_eq!(call.command().unwrap().line(), "git show HEAD:a");
        assert_eq!(Call::new("exec_sql", &[("query", "select 1")]).tool(), Tool::Other);
    }

    #[test]
    fn a_description_does_not_make_a_call_different() {
        let described = Call::new("bash", &[("command", "ls"), ("description", "again")]);
        assert_eq!(described.identity, Call::shell("ls").identity);
        assert_ne!(described.identity, Call::shell("ls -l").identity);
    }
}
