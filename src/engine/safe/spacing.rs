//! Columns without their padding.

/// Squeezes every line if the program is known to print columns, and otherwise only rows of a
/// drawn table and of a diffstat. Indentation stays.
pub(super) fn squeeze(text: &str, aligned: bool) -> Option<String> {
    if !aligned && !text.contains("  | ") && !text.contains("  │") {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let row = line.trim();
        let is_drawn = ['|', '│']
            .into_iter()
            .any(|bar| row.starts_with(bar) && row.ends_with(bar) && row.matches(bar).count() > 2);
        if aligned || is_drawn || is_diffstat(line) {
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
    stat.split_inclusive('\n')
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

fn push_squeezed(line: &str, out: &mut String) {
    let mut rest = line.trim_start_matches(' ');
    out.push_str(&line[..line.len() - rest.len()]);
    // In `ls -l` the name follows eight fields, and its spaces are its own.
    let is_listing =
        rest.as_bytes().get(..10).is_some_and(|mode| mode.iter().all(|byte| b"-dlrwxsStTcbp".contains(byte)));
    for _ in 0..if is_listing { 8 } else { usize::MAX } {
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
