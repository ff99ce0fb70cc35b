//! How a reference names a call.

use crate::block::{Call, Prints};

const MAX_CHARS: usize = 48;

/// A few words that remind the model of a call: `Read main.rs`, `git diff`, `sed main.rs`.
pub(crate) fn describe(call: &Call) -> String {
    let file_name =
        |path: &str| path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or("").to_owned();
    let programs = call.command().map_or(&[][..], |command| command.programs());
    let (name, subject) = match programs.iter().rev().max_by_key(|program| program.prints()) {
        Some(program) if program.prints() >= Prints::Hits && program.name() != "git" => {
            (program.name(), program.operands().last().map(file_name))
        }
        Some(program) => (program.name(), program.operands().next().map(file_name)),
        None => (call.name(), call.path().map(file_name)),
    };
    let plain = |word: &str| {
        !word.is_empty()
            && word.len() <= MAX_CHARS
            && word.chars().all(|c| c.is_alphanumeric() || "._-+@".contains(c))
    };
    match subject.filter(|subject| plain(subject)) {
        _ if !plain(name) => "call".to_owned(),
        Some(subject) => format!("{name} {subject}"),
        None => name.to_owned(),
    }
}
