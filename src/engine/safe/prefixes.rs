//! A start that many lines in a row share, such as a job's name and the time, stated once.

use crate::count_tokens;
use crate::engine::lines::split as split_lines;
use crate::engine::marker;

const MIN_LINES: usize = 4;
const MIN_BYTES: usize = 10;
const MAX_BYTES: usize = 200;
/// A heading's tokens beside the prefix itself, and as many again so that it is worth reading.
const HEADING_TOKENS: usize = 24;

/// In `columns` any field may end the prefix; elsewhere only a label may, so messages stay whole.
pub(super) fn factor(text: &str, columns: bool) -> Option<String> {
    let lines: Vec<&str> = split_lines(text).collect();
    let mut out = String::new();
    let (mut done, mut at) = (0, 0);
    while at + MIN_LINES <= lines.len() {
        let Some((prefix, count)) = best_run(&lines[at..], columns) else {
            at += 1;
            continue;
        };
        if count_tokens(prefix).saturating_sub(1) * (count - 1) > HEADING_TOKENS
            && !marker::is_alarming(prefix)
        {
            out.extend(lines[done..at].iter().copied());
            out.push_str(&format!("[next {count} lines each start with \"{prefix}\"]\n"));
            out.extend(lines[at..at + count].iter().map(|line| &line[prefix.len()..]));
            done = at + count;
        }
        at += count;
    }
    (done > 0).then(|| out + &lines[done..].concat())
}

/// Extends the run for as long as a shorter prefix over more lines is about as good.
fn best_run<'a>(lines: &[&'a str], columns: bool) -> Option<(&'a str, usize)> {
    let mut prefix = shared(lines[0], lines[1], columns);
    let mut count = 2;
    for line in &lines[2..] {
        if prefix.len() < MIN_BYTES {
            return None;
        }
        if !line.starts_with(prefix) {
            let shorter = shared(prefix, line, columns);
            let given_up = (prefix.len() - shorter.len()) * count;
            if count >= MIN_LINES
                && (shorter.len() < MIN_BYTES || given_up > prefix.len() + 2 * HEADING_TOKENS)
            {
                break;
            }
            prefix = shorter;
        }
        count += 1;
    }
    // A last line without a line feed must keep some text, or it would vanish.
    count -= usize::from(lines[count - 1].len() == prefix.len());
    (prefix.len() >= MIN_BYTES && count >= MIN_LINES).then_some((prefix, count))
}

/// The common start of both, up to a place where no word, path or address is split.
fn shared<'a>(a: &'a str, b: &str, columns: bool) -> &'a str {
    let common = &a.as_bytes()[..a
        .bytes()
        .zip(b.bytes())
        .take(MAX_BYTES)
        .take_while(|(a, b)| a == b && !matches!(a, b'"' | b'\n'))
        .count()];
    let in_time = |at: usize| {
        common[at] == b':'
            && at >= 3
            && common[at - 2..at].iter().all(u8::is_ascii_digit)
            && matches!(common[at - 3], b'T' | b':' | b' ')
    };
    let after_word = |at: usize| match common[..=at] {
        [.., before, b'\t'] => !before.is_ascii_whitespace(),
        [.., before, b' '] => {
            matches!(before, b':' | b'|' | b']' | b'>') || columns && !before.is_ascii_whitespace()
        }
        _ => false,
    };
    (0..common.len()).rfind(|&at| after_word(at) || in_time(at)).map_or("", |at| &a[..=at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_start_is_stated_once() {
        let text: String =
            (1..6).map(|n| format!("build\tRun tests\t2026-03-04T09:10:0{n}Z step {n}\n")).collect();
        let rests: String = (1..6).map(|n| format!("0{n}Z step {n}\n")).collect();
        assert_eq!(
            factor(&text, false).unwrap(),
            format!("[next 5 lines each start with \"build\tRun tests\t2026-03-04T09:10:\"]\n{rests}")
        );
    }

    #[test]
    fn paths_and_addresses_are_never_split() {
        for start in ["/home/app/projects/shop/src/components/", "https://example.com:8080/api/v1/orders/"] {
            assert_eq!(factor(&(0..40).map(|n| format!("{start}{n}\n")).collect::<String>(), true), None);
        }
    }
}
