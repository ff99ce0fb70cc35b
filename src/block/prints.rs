//! What sort of output a program or a tool gives.

use super::program::{has_short_flag, is_shell, operands};
use super::source::looks_like_source;
use super::{Call, Command, Program, Tool, shell};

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
    "xzcat",
    "bzcat",
    "zstdcat",
    "iconv",
    "expand",
    "fold",
    "pr",
    "paste",
    "comm",
    "sdiff",
    "envsubst",
    "tee",
    "read",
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
    &["grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "ast-grep", "findstr", "select-string", "sls"];
/// Programs that run the command in their arguments somewhere else, or once for each file.
const CARRIERS: &[&str] = &[
    "ssh",
    "docker",
    "podman",
    "kubectl",
    "find",
    "fd",
    "wsl",
    "mise",
    "nix",
    "adb",
    "docker-compose",
    "oc",
    "vagrant",
    "su",
    "eval",
];
/// The viewers whose names mean nothing else among a carrier's arguments.
const CARRIED_VIEWERS: [&str; 6] = ["cat", "head", "tail", "sed", "nl", "awk"];

pub(super) fn of_program(words: &[String], nesting: Option<usize>) -> Prints {
    let name = words[0].as_str();
    let has = |flags: &[&str]| words[1..].iter().any(|word| flags.contains(&word.as_str()));
    let has_letter = |letter| has_short_flag(&words[1..], &[letter]);
    let mut operands = operands(words);
    match (name, operands.next().unwrap_or(""), operands.next().unwrap_or("")) {
        ("sed", ..) if words.iter().any(|word| word.starts_with("-i")) => Prints::Nothing,
        _ if SILENT.contains(&name) => Prints::Nothing,
        _ if VIEWERS.contains(&name) => Prints::File,
        _ if SEARCHERS.contains(&name) => Prints::Hits,
        ("git" | "hg" | "jj" | "svn", "show" | "cat" | "cat-file" | "blame" | "annotate", _)
        | ("gsutil", "cat", _)
        | ("gh", "gist", "view") => Prints::File,
        ("gh", "api", _) if words.iter().any(|word| word.contains(".raw")) => Prints::File,
        ("aws", "s3", "cp") if has(&["-"]) => Prints::File,
        ("dd", ..) if !words.iter().any(|word| word.starts_with("of=")) => Prints::File,
        ("unzip", ..) if has_letter('p') => Prints::File,
        ("tar", ..) if has_letter('O') || has(&["--to-stdout"]) => Prints::File,
        ("gzip" | "gunzip" | "xz" | "bzip2" | "zstd", ..) if has_letter('c') => Prints::File,
        ("perl" | "ruby", ..) if (has_letter('n') || has_letter('p')) && !has_letter('i') => Prints::File,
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
        _ if CARRIERS.contains(&name) || is_shell(name) => carried(words, nesting),
        _ => Prints::Log,
    }
}

/// Where a carrier's own arguments end is particular to each, so any word may start the command.
fn carried(words: &[String], nesting: Option<usize>) -> Prints {
    let of_word = |word: &String| match nesting {
        Some(nesting) if word.contains(' ') => {
            shell::programs(word, nesting).iter().map(Program::prints).max()
        }
        _ if CARRIED_VIEWERS
            .contains(&word.strip_prefix("/usr").unwrap_or(word).trim_start_matches("/bin/")) =>
        {
            Some(Prints::File)
        }
        _ => SEARCHERS.contains(&word.as_str()).then_some(Prints::Hits),
    };
    words[1..].iter().filter_map(of_word).fold(Prints::Log, Prints::max)
}

pub(super) fn names_remote_file(word: &str) -> bool {
    let path = word.split_once("://").and_then(|(_, rest)| rest.split_once('/')).map(|(_, path)| path);
    path.and_then(|path| path.split(['?', '#']).next()?.rsplit('/').next()).is_some_and(|name| {
        name.contains('.')
            || name.starts_with(char::is_uppercase) && name.ends_with("file")
            || word.contains("/raw")
    })
}

pub(super) fn is_interpreter(name: &str) -> bool {
    name.starts_with("python") || matches!(name, "py" | "node" | "deno" | "bun" | "ruby" | "perl" | "php")
}

/// A script that reads a file and prints most likely prints from it.
pub(super) fn script_shows_file(script: &str) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| script.contains(word));
    has(&["open(", "readFile", "read_text", "File.read", "file_get_contents", "getsource"])
        && has(&["print", "console.log", "stdout", "puts", "echo", " -p "])
}

/// Whether a file is shown by something that is no program of its own: a script, a here-document, a
/// substitution or a PowerShell expression.
fn shows_file(command: &Command) -> bool {
    let (line, mut names) = (command.line(), command.programs().iter().map(Program::name));
    let substitutes = |opener: &str| {
        line.contains(opener) && line.split(opener).skip(1).any(|rest| !rest.starts_with("<<"))
    };
    let is_viewer =
        |row: &str| row.split_whitespace().next().is_some_and(|word| CARRIED_VIEWERS.contains(&word));
    names.clone().any(is_interpreter) && script_shows_file(line)
        || line.contains("<<")
            && names.clone().any(|name| is_shell(name) || name == "ssh")
            && line.lines().skip(1).any(is_viewer)
        || names.any(|name| matches!(name, "echo" | "printf"))
            && ["$(cat ", "`cat ", "$(<"].into_iter().any(substitutes)
        || ["Get-Content", "get-content", "]::ReadAll"].iter().any(|words| line.contains(words))
}

/// Whether at most a colour code stands between the last line feed of `before` and its end.
fn opens_line(before: &str) -> bool {
    let code =
        before.strip_suffix('m').map(|code| code.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';'));
    let before = code.and_then(|code| code.strip_suffix("\x1b[")).unwrap_or(before);
    before.is_empty() || before.ends_with('\n')
}

/// What a result is, from its call, and from its text where that leaves doubt.
pub(super) fn classify(call: Option<&Call>, text: &str) -> Prints {
    let command = call.and_then(Call::command);
    let by_call = match call.map_or(Tool::Unknown, Call::tool) {
        Tool::Read | Tool::Edit => Prints::File,
        Tool::Search => Prints::Hits,
        Tool::Other if call.is_some_and(|call| call.fetches_file) => Prints::File,
        Tool::Other => Prints::Data,
        _ if command.is_some_and(shows_file) => Prints::File,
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
        text.contains(prefix)
            && memchr::memmem::find_iter(text.as_bytes(), prefix).any(|at| opens_line(&text[..at]))
    };
    let numbered = |line: &str| {
        line.trim_start().strip_prefix(|c: char| c.is_ascii_digit()).is_some_and(|rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['\t', '→'])
        })
    };
    if starts_line("diff --git ") || starts_line("@@ -") && starts_line("+++ ") {
        Prints::Diff
    } else if command.is_none() && !text.is_empty() && text.lines().take(3).all(numbered)
        || looks_like_source(text)
    {
        Prints::File
    } else {
        by_call
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_classified_by_what_prints_it() {
        let files = [
            "cat a.log | tail",
            "sed -n 1,9p a",
            "git --git-dir x show HEAD:a",
            "find . | xargs -I{} sh -c 'cat {}'",
            "for f in *; do head $f; done",
            "find . -exec cat {} +",
            "docker exec web /bin/cat a",
            "ssh host 'cat a'",
            "bash <<EOF\ncd x\ncat a\nEOF",
            "x=$(cat a); echo \"$x\"",
            "echo start | cat - a >/dev/stdout",
            "while IFS= read -r row; do echo \"$row\"; done < a",
            "jq . a.json",
            "unzip -p a.zip a",
            "tar -xOf a.tar a",
            "python3.11 - <<'EOF'\nprint(open('a').read())\nEOF",
            "perl -lne 'print' a",
            "$rows = Get-Content a; $rows[0..40]",
            "curl -s https://example.com/a.py",
            "curl -s https://example.com/app/Dockerfile",
        ];
        let logs = [
            "git log",
            "make 2>&1 | tee out | tail",
            "curl -s https://example.com/api | jq .",
            "sed -i s/a/b/ f",
            "cat a > b",
            "git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\" && echo done",
            "python - <<EOF\nopen('a', 'w').write('x')\nEOF\npytest",
        ];
        for (prints, lines) in [
            (Prints::File, &files[..]),
            (Prints::Diff, &["git diff", "git log -p", "gh pr diff 3"]),
            (Prints::Hits, &["rg -n x", "git grep x", "find . | xargs grep x", "cargo test | grep FAILED"]),
            (Prints::Log, &logs),
        ] {
            lines
                .iter()
                .for_each(|line| assert_eq!(classify(Some(&Call::shell(line)), "x"), prints, "{line}"));
        }
    }

    #[test]
    fn a_diff_is_one_wherever_it_stands() {
        for text in ["checking\n--- a\n+++ b\n@@ -1 +1 @@\n", "commit 1\n\x1b[1mdiff --git a/a b/a\x1b[m\n"] {
            assert_eq!(classify(Some(&Call::shell("make check")), text), Prints::Diff, "{text}");
        }
    }

    #[test]
    fn a_tool_of_no_known_kind_may_show_a_file() {
        let of = |name, key, value, text| classify(Some(&Call::new(name, &[(key, value)])), text);
        assert_eq!(of("web_fetch", "url", "https://example.com/a.md", "x"), Prints::File);
        assert_eq!(of("notebook", "code", "print(open('a').read())", "x"), Prints::File);
        assert_eq!(of("lookup", "symbol", "wrap", "def wrap(text):\n    pass"), Prints::File);
        assert_eq!(of("web_fetch", "url", "https://example.com/orders", "x"), Prints::Data);
    }
}
