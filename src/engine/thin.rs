//! The `thin` engine: line numbers and hashes, which cost many tokens and are seldom needed whole.

use super::edit::Draft;
use super::gutter::{Gutter, SPARSE_HEADING};
use super::{Edit, Engine, Input, Setup, Stack};
use crate::block::{Block, Kind, Prints};
use crate::engine::lines::split as split_lines;

/// A shorter read keeps every number.
const MIN_LINES: usize = 60;
/// Git and Docker accept a hash by this many of its first digits.
const HASH_DIGITS: usize = 12;

struct Thin;

pub(super) fn install(setup: &Setup<'_>, stack: &mut Stack) -> Result<(), String> {
    setup.takes_no_options()?;
    stack.push(Thin);
    Ok(())
}

impl Engine for Thin {
    fn id(&self) -> &str {
        "thin"
    }

    fn rewrite(&self, input: &Input<'_>) -> Option<Edit> {
        let block = Some(input.block).filter(|block| block.kind() == Kind::Result && !input.keep_lines)?;
        let mut draft = Draft::new(block.text());
        match block.prints() {
            Prints::File => draft.reformat("sparse-line-numbers", |text| sparse_numbers(block, text)),
            Prints::Log if prints_git_hashes(block) => draft.omit("short-hashes", short_hashes),
            _ => false,
        };
        draft.finish()
    }
}

/// Keeps the first number and every tenth. The tab stays, so indentation reads as before.
fn sparse_numbers(block: &Block, text: &str) -> Option<String> {
    let gutter = Gutter::of(block);
    // Tools by other names print a file bare, and its first column may count up by itself.
    let numbers_lines = block.command().is_some()
        || block.head().ends_with("<content>\n")
        || block.call().is_some_and(|call| matches!(call.name(), "Read" | "view"));
    if !numbers_lines
        || !gutter.numbers_all_of(text)
        || !super::safe::is_numbered_by_tool(block, text)
        || text.lines().nth(MIN_LINES).is_none()
    {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    let (mut previous, mut count) = (0, 0);
    for line in split_lines(text) {
        let numbered = gutter.split(line).filter(|line| line.separator == "\t");
        match numbered {
            Some(line) if previous > 0 && line.number == previous + 1 && line.number % 10 != 0 => {
                out.extend(["\t", line.text]);
                count += 1;
            }
            // It would read as a line of the file.
            None if line.starts_with('\t') => return None,
            _ => out.push_str(line),
        }
        previous = numbered.map_or(0, |line| line.number);
    }
    Some(format!("[{count}{SPARSE_HEADING}\n{out}"))
}

fn prints_git_hashes(block: &Block) -> bool {
    block.command().and_then(|command| command.sole_program()).is_some_and(|program| {
        program.name() == "git"
            && matches!(program.operands().next(), Some("log" | "ls-tree" | "reflog" | "rev-list"))
    })
}

fn short_hashes(text: &str) -> Option<String> {
    let mut count = 0;
    let words = text.split_inclusive([' ', '\t', '\n']).flat_map(|word| {
        let digits = word.trim_end();
        let is_hash = digits.len() == 40 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        count += usize::from(is_hash);
        [if is_hash { &digits[..HASH_DIGITS] } else { digits }, &word[digits.len()..]]
    });
    let short: String = words.collect();
    (count > 2).then(|| format!("[{count} hashes cut to {HASH_DIGITS} digits]\n{short}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::Call;

    fn thinned(call: Call, text: &str) -> Option<String> {
        Thin.rewrite(&Input::new(&Block::result(text, Some(call))))
            .and_then(|edit| edit.text().map(str::to_owned))
    }

    #[test]
    fn a_long_read_keeps_every_tenth_number_and_a_short_one_all() {
        let read = |lines: std::ops::Range<u32>| {
            thinned(
                Call::new("Read", &[("path", "a")]),
                &lines.map(|n| format!("{n}\t  x{n}\n")).collect::<String>(),
            )
        };
        assert!(
            read(8..80)
                .unwrap()
                .starts_with(&format!("[64{SPARSE_HEADING}\n8\t  x8\n\t  x9\n10\t  x10\n\t  x11\n"))
        );
        assert_eq!(read(1..50), None);
    }

    #[test]
    fn only_gits_own_hashes_are_cut() {
        let text = format!("commit {}\n", "ab12".repeat(10)).repeat(3);
        assert_eq!(
            thinned(Call::shell("git log"), &text).unwrap(),
            format!("[3 hashes cut to 12 digits]\n{}", "commit ab12ab12ab12\n".repeat(3))
        );
        assert_eq!(thinned(Call::shell("sha1sum a b c"), &text), None);
    }
}
