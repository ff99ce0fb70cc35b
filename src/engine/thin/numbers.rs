//! A long read with a number on only every tenth line.

use crate::block::Block;
use crate::engine::gutter::{Gutter, Numbered, sparse_heading};
use crate::engine::lines::split as split_lines;
use crate::engine::safe::is_numbered_by_tool;

/// A shorter run of lines keeps every number.
const MIN_LINES: usize = 60;

pub(super) fn thin_out(block: &Block, text: &str) -> Option<String> {
    // Tools by other names print a file bare, and its first column may count up by itself.
    let numbers_lines = block.command().is_some() && !block.shows_bare_file()
        || block.head().ends_with("<content>\n")
        || block.call().is_some_and(|call| matches!(call.name(), "Read" | "view"));
    let gutter = numbers_lines
        .then(|| Gutter::of(block))
        .filter(|gutter| is_numbered_by_tool(block, text, *gutter))?;
    let lines: Vec<(&str, Option<Numbered<'_>>)> = split_lines(text)
        .map(|line| (line, gutter.split(line).filter(|line| line.separator == "\t")))
        .collect();
    let mut out = String::with_capacity(text.len());
    for run in lines.chunk_by(|(_, a), (_, b)| a.zip(*b).is_some_and(|(a, b)| a.number + 1 == b.number)) {
        let (Some(first), Some(last), true) = (run[0].1, run[run.len() - 1].1, run.len() > MIN_LINES) else {
            out.extend(run.iter().map(|(line, _)| *line));
            continue;
        };
        out.push_str(&sparse_heading(first.number..=last.number));
        out.extend(run.iter().map(|(line, numbered)| match numbered {
            Some(Numbered { number, text, .. })
                if number % 10 != 0 && *number != last.number && !could_mislead(text) =>
            {
                text
            }
            _ => *line,
        }));
    }
    (out.len() < text.len()).then_some(out)
}

/// Whether a line without its number could pass for a numbered one, or for a marker.
fn could_mislead(text: &str) -> bool {
    text.starts_with('[') || text.trim_start_matches(' ').starts_with(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block::Call;

    fn read(numbers: std::ops::Range<u32>, line: impl Fn(u32) -> String) -> Option<String> {
        let text: String = numbers.map(|n| format!("{n}\t{}\n", line(n))).collect();
        thin_out(&Block::result(&text, Some(Call::new("Read", &[("path", "a"), ("offset", "8")]))), &text)
    }

    #[test]
    fn a_long_read_keeps_every_tenth_number_and_a_short_one_all() {
        let long = read(8..80, |n| format!("  x{n}")).unwrap();
        assert!(
            long.starts_with("[lines 8-79; most numbers omitted]\n  x8\n  x9\n10\t  x10\n  x11\n"),
            "{long}"
        );
        assert!(long.ends_with("\n  x78\n79\t  x79\n"));
        assert_eq!(read(1..50, |n| format!("  x{n}")), None);
    }

    #[test]
    fn a_line_that_starts_with_a_digit_keeps_its_number() {
        let text = read(1..70, |n| if n == 2 { "2\tcell".into() } else { "some text".into() }).unwrap();
        assert!(text.contains("\nsome text\n2\t2\tcell\nsome text\n"));
    }
}
