//! What a program in a command line is, once its wrappers are gone.

use super::Numbering;
use super::prints::{self, Prints, SEARCHERS};
use super::shell::{self, Stage};

/// A program that a command runs.
#[derive(Clone, Debug)]
pub struct Program {
    words: Box<[String]>,
    /// The wrappers and the program, as they were written.
    lead: Box<[String]>,
    prints: Prints,
    reshaped: bool,
    picked: bool,
    pub(super) numbering: Numbering,
}

/// A wrapper's words, its flags that take a value, and how many operands precede the command.
const WRAPPERS: &[(&[&str], &[&str], usize)] = &[
    (&["env"], &["-u", "-C"], 0),
    (&["sudo"], &["-u", "-g"], 0),
    (&["timeout"], &["-k", "-s"], 1),
    (&["nice"], &["-n"], 0),
    (&["xargs"], &["-n", "-I", "-P", "-L", "-d"], 0),
    (&["npx"], &["-p", "--package"], 0),
    (&["uvx"], &["--from", "--with", "--python"], 0),
    (
        &["uv", "run"],
        &["--with", "--python", "-p", "--project", "--package", "--extra", "--group", "--directory"],
        0,
    ),
    (&["pnpm", "exec"], &["--filter", "-F", "-C", "--dir"], 0),
    (&["pnpm", "dlx"], &[], 0),
    (&["npm", "exec"], &["-w", "--prefix"], 0),
    (&["yarn", "exec"], &[], 0),
    (&["yarn", "dlx"], &[], 0),
    (&["bun", "x"], &[], 0),
    (&["poetry", "run"], &[], 0),
    (&["pipenv", "run"], &[], 0),
    (&["pdm", "run"], &[], 0),
    (&["conda", "run"], &["-n", "-p"], 0),
    (&["bundle", "exec"], &[], 0),
];
const BARE_WRAPPERS: &[&str] = &[
    "time", "nohup", "exec", "command", "stdbuf", "bunx", "do", "then", "else", "elif", "if", "while",
    "until", "!", "{",
];
/// Programs whose line or two in a chain says nothing about the rest of the output.
const CAPTIONS: [&str; 4] = ["echo", "printf", "pwd", "date"];
/// Later stages of a pipeline that pass lines on as they are.
const CONDUITS: &[&str] = &["head", "tail", "tee", "cat", "less", "more", "select-object", "out-string"];

impl Program {
    /// The program's base name, then its arguments.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The program's base name.
    pub fn name(&self) -> &str {
        &self.words[0]
    }

    /// The arguments that are not flags, such as `test` in `cargo +nightly -q test`.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        operands(&self.words)
    }

    /// The command line by the program's base name, then as written, with more and more of its wrappers.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = String> {
        let written = (1..=self.lead.len().min(12)).map(|count| &self.lead[self.lead.len() - count..]);
        [&self.words[..1]].into_iter().chain(written).map(|lead| [lead, &self.words[1..]].concat().join(" "))
    }

    /// What the program's pipeline prints.
    pub fn prints(&self) -> Prints {
        self.prints
    }

    /// Whether a later stage of the pipeline, such as `jq` or `sort`, changed the program's lines.
    pub fn reshaped(&self) -> bool {
        self.reshaped
    }

    /// Whether it prints a log, from which a later stage picks lines.
    pub(crate) fn is_picked_from(&self) -> bool {
        self.picked
    }

    /// Whether it prints more than a caption for the other programs of its chain.
    pub(crate) fn speaks(&self) -> bool {
        self.prints != Prints::Nothing && !CAPTIONS.contains(&self.name())
    }

    pub(super) fn from_pipeline(stages: Vec<Stage>, nesting: Option<usize>) -> Vec<Self> {
        let redirected = stages.last().is_some_and(|stage| stage.redirected);
        let mut stages = stages.into_iter();
        let (lead, words) = stages.next().map(|stage| strip_wrappers(stage.words)).unwrap_or_default();
        let mut programs = match (script(&words), nesting) {
            _ if words.is_empty() => Vec::new(),
            (Some(script), Some(nesting)) => shell::programs(script, nesting),
            _ => vec![Self {
                prints: prints::of_program(&words, nesting),
                numbering: Numbering::of(&words),
                words: words.into(),
                lead: lead.into(),
                reshaped: false,
                picked: false,
            }],
        };
        let (mut floor, mut reshaped, mut reads_files) = (Prints::Nothing, false, false);
        let mut numbering = Numbering::None;
        for stage in stages {
            let runs_on_files = stage.words[0] == "xargs";
            let (_, words) = strip_wrappers(stage.words);
            let name = words.first().map_or("", String::as_str);
            numbering = numbering.max(Numbering::of(&words));
            reshaped |= !CONDUITS.contains(&name);
            if runs_on_files && !words.is_empty() {
                reads_files = true;
                floor = floor.max(prints::of_program(&words, nesting));
            } else if SEARCHERS.contains(&name) {
                floor = floor.max(Prints::Hits);
            } else if name == "base64" || name == "cat" && operands(&words).next().is_some() {
                floor = Prints::File;
            }
        }
        for program in &mut programs {
            program.reshaped |= reshaped;
            program.numbering = program.numbering.max(numbering);
            program.picked |= (program.prints, floor) == (Prints::Log, Prints::Hits) && !reads_files;
            program.prints = if redirected { Prints::Nothing } else { program.prints.max(floor) };
        }
        programs
    }
}

fn base_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let name = name.strip_suffix(".exe").or_else(|| name.strip_suffix(".cmd")).unwrap_or(&name);
    // `npx vitest@2` runs vitest.
    name.split('@').next().unwrap_or(name).to_owned()
}

pub(super) fn is_shell(word: &str) -> bool {
    matches!(&*base_name(word), "bash" | "sh" | "zsh" | "dash" | "fish" | "pwsh" | "powershell" | "cmd")
}

/// The script in `bash -lc SCRIPT` and its like.
fn script(words: &[String]) -> Option<&str> {
    let takes_script = |flag: &str| {
        flag.eq_ignore_ascii_case("-command")
            || flag.eq_ignore_ascii_case("/c")
            || flag.len() <= 4 && flag.starts_with('-') && flag.ends_with('c')
    };
    is_shell(words.first()?)
        .then(|| words.windows(2).find(|pair| takes_script(&pair[0])).map(|pair| pair[1].as_str()))?
}

/// The words as written up to the program, and the program's base name with its arguments.
fn strip_wrappers(mut words: Vec<String>) -> (Vec<String>, Vec<String>) {
    let (mut start, mut written) = (0, None);
    while let Some(word) = words.get(start) {
        let is_assignment = word.split_once('=').is_some_and(|(name, _)| {
            !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        });
        if is_assignment {
            start += 1;
            continue;
        }
        let name = base_name(word);
        let word = std::mem::replace(&mut words[start], name);
        match wrapper_length(&words[start..]) {
            Some(length) if start + length < words.len() => start += length,
            _ => {
                written = Some(word);
                break;
            }
        }
    }
    let program = words.split_off(start);
    words.extend(written);
    (words, program)
}

fn wrapper_length(words: &[String]) -> Option<usize> {
    let after_flags = |mut at: usize, valued: &[&str]| {
        while let Some(flag) = words.get(at).filter(|word| word.starts_with('-')) {
            at += 1 + usize::from(valued.contains(&flag.as_str()));
        }
        at
    };
    let name = words[0].as_str();
    if BARE_WRAPPERS.contains(&name) {
        return Some(after_flags(1, &[]));
    }
    if name.starts_with("python") || name == "py" {
        return words.iter().take(4).position(|word| word == "-m").map(|at| at + 1);
    }
    WRAPPERS.iter().filter(|(names, ..)| names[0] == name).find_map(|(names, valued, operands)| {
        let at = after_flags(1, valued);
        match names.get(1) {
            None => Some(at + operands),
            Some(verb) => (words.get(at)? == verb).then(|| after_flags(at + 1, valued)),
        }
    })
}

/// Whether a word such as `-xOf` holds one of these one-letter flags.
pub(super) fn has_short_flag(words: &[String], letters: &[char]) -> bool {
    words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
}

pub(super) fn operands(words: &[String]) -> impl Iterator<Item = &str> {
    const VALUED: [&str; 14] = [
        "--git-dir",
        "--work-tree",
        "-C",
        "-c",
        "-R",
        "-f",
        "--repo",
        "--filter",
        "--prefix",
        "--cwd",
        "--dir",
        "--namespace",
        "--context",
        "--manifest-path",
    ];
    words
        .windows(2)
        .enumerate()
        .filter(|(at, pair)| {
            !pair[1].starts_with(['-', '+']) && (*at == 0 || !VALUED.contains(&pair[0].as_str()))
        })
        .map(|(_, pair)| pair[1].as_str())
}
