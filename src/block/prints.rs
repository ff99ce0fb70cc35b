//! What sort of output a program or a tool gives.

use super::program::operands;
use super::{Command, Program, Tool, shell};

/// A sort of output, from the least to the most strictly kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Prints {
    /// Nothing, unless it fails: `cd`, `export`, anything sent to a file.
    Nothing,
    /// A program's own report: tests, builds, logs, listings.
    Log,
    /// The answer of a tool that is not a shell and shows no file.
    Data,
    /// Search hits, or lines that the model picked with `grep`.
    Hits,
    /// A diff.
    Diff,
    /// A file's text.
    File,
}

const SILENT: &[&str] = &[
    "cd", "pushd", "popd", "export", "set", "unset", "source", ".", "mkdir", "touch", "chmod", "rm", "cp",
    "mv", "sleep", "true", "false", ":", "test", "[", "[[", "for", "done", "fi", "esac", "}", "exit", "wait",
];
const VIEWERS: &[&str] = &[
    "cat",
    "bat",
    "batcat",
    "head",
    "tail",
    "sed",
    "awk",
    "nl",
    "less",
    "more",
    "tac",
    "cut",
    "sort",
    "uniq",
    "tr",
    "jq",
    "yq",
    "xxd",
    "od",
    "hexdump",
    "base64",
    "zcat",
    "strings",
    "type",
    "get-content",
    "gc",
    "open",
    "goto",
    "scroll_up",
    "scroll_down",
    "edit",
    "create",
];
pub(super) const SEARCHERS: &[&str] =
    &["grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "ast-grep", "findstr", "select-string"];
/// Programs that run the command in their arguments somewhere else, or once for each file.
const CARRIERS: &[&str] = &["ssh", "docker", "podman", "kubectl", "find", "fd", "wsl", "mise", "nix", "adb"];

pub(super) fn of_program(words: &[String], nesting: Option<usize>) -> Prints {
    let name = words[0].as_str();
    let has = |flags: &[&str]| words[1..].iter().any(|word| flags.contains(&word.as_str()));
    let mut operands = operands(words);
    match (name, operands.next().unwrap_or(""), operands.next().unwrap_or("")) {
        ("sed", ..) if words.iter().any(|word| word.starts_with("-i")) => Prints::Nothing,
        ("echo" | "printf", ..)
            if words.iter().any(|word| word.contains("$(cat ") || word.contains("$(<")) =>
        {
            Prints::File
        }
        _ if SILENT.contains(&name) => Prints::Nothing,
        _ if VIEWERS.contains(&name) => Prints::File,
        _ if SEARCHERS.contains(&name) => Prints::Hits,
        ("git" | "hg" | "jj" | "svn", "show" | "cat" | "cat-file" | "blame", _) => Prints::File,
        ("git", "grep", _) => Prints::Hits,
        ("diff" | "colordiff", ..)
        | ("git" | "hg" | "jj" | "svn", "diff" | "format-patch" | "range-diff", _)
        | ("gh" | "glab", _, "diff") => Prints::Diff,
        ("git", "log" | "stash", _) if has(&["-p", "-u", "--patch"]) => Prints::Diff,
        ("wget", ..) if !words.iter().any(|word| word == "-" || word.ends_with("O-")) => Prints::Log,
        ("curl" | "wget", ..)
            if words.iter().any(|word| names_remote_file(word))
                && (name == "wget" || !has(&["-o", "-O", "--output"])) =>
        {
            Prints::File
        }
        // An inline script that opens a file most likely prints from it.
        ("python" | "python3" | "node" | "ruby" | "perl", ..)
            if words.iter().any(|word| {
                word.contains("open(") || word.contains("readFile") || word.contains("read_text")
            }) || has(&["-ne", "-pe"]) =>
        {
            Prints::File
        }
        _ if CARRIERS.contains(&name) => carried(words, nesting),
        _ => Prints::Log,
    }
}

/// Where a carrier's own arguments end is particular to each, so any word may start the command.
fn carried(words: &[String], nesting: Option<usize>) -> Prints {
    let of_word = |word: &String| match nesting {
        Some(nesting) if word.contains(' ') => {
            shell::programs(word, nesting).iter().map(Program::prints).max()
        }
        _ if ["cat", "head", "tail", "sed", "nl", "awk"].contains(&word.as_str()) => Some(Prints::File),
        _ => SEARCHERS.contains(&word.as_str()).then_some(Prints::Hits),
    };
    words[1..].iter().filter_map(of_word).fold(Prints::Log, Prints::max)
}

fn names_remote_file(word: &str) -> bool {
    let path = word.split_once("://").and_then(|(_, rest)| rest.split_once('/')).map(|(_, path)| path);
    path.and_then(|path| path.split(['?', '#']).next()?.rsplit('/').next())
        .is_some_and(|name| name.contains('.'))
}

/// What a result is, from its tool and command, and from its text where those leave doubt.
pub(super) fn classify(tool: Tool, command: Option<&Command>, text: &str) -> Prints {
    let by_call = match tool {
        Tool::Read | Tool::Edit => Prints::File,
        Tool::Search => Prints::Hits,
        Tool::Other => Prints::Data,
        Tool::Shell | Tool::Unknown => command
            .into_iter()
            .flat_map(Command::programs)
            .map(Program::prints)
            .fold(Prints::Log, Prints::max),
    };
    if by_call >= Prints::Hits {
        return by_call;
    }
    let starts_line = |prefix: &str| {
        memchr::memmem::find_iter(text.as_bytes(), prefix)
            .any(|at| at == 0 || text.as_bytes()[at - 1] == b'\n')
    };
    let numbered = |line: &str| {
        line.trim_start().strip_prefix(|c: char| c.is_ascii_digit()).is_some_and(|rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['\t', '→'])
        })
    };
    if text.contains("diff --git ") && starts_line("diff --git ")
        || text.starts_with("--- ") && starts_line("@@ -")
    {
        Prints::Diff
    } else if command.is_none() && !text.is_empty() && text.lines().take(3).all(numbered) {
        Prints::File
    } else {
        by_call
    }
}
