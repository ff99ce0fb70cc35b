//! Columns without their padding.

use crate::engine::lines::split as split_lines;

/// Squeezes rows of columns if the program is known to print those, and in any output the rows of
/// a drawn table, a diffstat or a long listing. Indentation stays.
pub(super) fn squeeze(text: &str, aligned: bool) -> Option<String> {
    if !aligned && !["  | ", "  │", "\n-rw"].iter().any(|sign| text.contains(sign)) {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    for line in split_lines(text) {
        let row = line.trim();
        let is_drawn = ['|', '│']
            .into_iter()
            .any(|bar| row.starts_with(bar) && row.ends_with(bar) && row.matches(bar).count() > 2);
        // One gap may be part of a name or a value.
        let has_columns = aligned && row.split("  ").filter(|cell| !cell.is_empty()).nth(2).is_some();
        if has_columns || is_listing(line) || is_drawn || is_diffstat(line) {
            push_squeezed(line, &mut out)
        } else {
            out.push_str(line)
        }
    }
    (out.len() < text.len()).then_some(out)
}

/// Squeezes the diffstat that `git show --stat` prints before any diff.
pub(super) fn squeeze_diffstat(text: &str) -> Option<String> {
    let summary =
        [" file changed, ", " files changed, "].into_iter().filter_map(|words| text.find(words)).min()?;
    let stat = Some(&text[..summary]).filter(|stat| !stat.contains("\n@@ "))?;
    let mut out = String::with_capacity(text.len());
    split_lines(stat)
        .for_each(|line| if is_diffstat(line) { push_squeezed(line, &mut out) } else { out.push_str(line) });
    (out.len() < stat.len()).then(|| out + &text[summary..])
}

fn is_diffstat(line: &str) -> bool {
    line.strip_prefix(' ').and_then(|rest| rest.split_once(" | ")).is_some_and(|(path, change)| {
        let count = change.trim().trim_end_matches(['+', '-']).trim_end();
        !path.starts_with(' ')
            && !path.trim_end().contains("  ")
            && (count.parse::<u32>().is_ok() || count.starts_with("Bin"))
    })
}

fn is_listing(line: &str) -> bool {
    line.as_bytes().split_first_chunk::<10>().is_some_and(|(mode, rest)| {
        mode[1] == b'r'
            && mode.iter().all(|byte| b"-dlrwxsStTcbp".contains(byte))
            && rest.first().is_some_and(|byte| b" @+.".contains(byte))
    })
}

fn push_squeezed(line: &str, out: &mut String) {
    let mut rest = line.trim_start_matches(' ');
    out.push_str(&line[..line.len() - rest.len()]);
    // In `ls -l` the name follows eight fields, and its spaces are its own.
    for _ in 0..if is_listing(line) { 8 } else { usize::MAX } {
        let Some((field, after)) = rest.split_once(' ') else { break };
        rest = after.trim_start_matches(' ');
        out.extend([field, if rest.trim_end().is_empty() { "" } else { " " }]);
    }
    out.push_str(rest);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_goes_but_not_from_names_or_code_frames() {
        assert_eq!(
            squeeze("-rw-r--r--  1 app  app   12 Mar  4 09:10 a  b.txt\n", true).unwrap(),
            "-rw-r--r-- 1 app app 12 Mar 4 09:10 a  b.txt\n"
        );
        let frame = "3  | let a =  1;\n   |          ^\n";
        assert_eq!(
            squeeze(&format!("{frame} a.rs   |  3 ++-\n| a   | b  |\n"), false).unwrap(),
            format!("{frame} a.rs | 3 ++-\n| a | b |\n")
        );
    }
}
