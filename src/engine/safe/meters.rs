//! Frames of a progress display that was printed line by line, whichever program drew it.

use crate::engine::alarm;
use crate::engine::lines::{keep_only, split as split_lines};

const MIN_FRAMES: usize = 4;

/// Keeps the last frame, which shows how far it got.
pub(super) fn drop_frames(text: &str) -> Option<String> {
    // Every bar and spinner has one of these bytes.
    memchr::memchr3(b'=', b'#', 0xe2, text.as_bytes())?;
    let mut left = split_lines(text).filter(|line| is_frame(line)).count();
    (left > MIN_FRAMES).then_some(())?;
    keep_only(text, "progress", |_, line| {
        !is_frame(line) || {
            left = left.saturating_sub(1);
            left == 0
        }
    })
}

fn is_frame(line: &str) -> bool {
    let spins = line.trim_start().starts_with(|c| matches!(c, '\u{2801}'..='\u{28ff}'))
        && line.trim_start().chars().nth(1) == Some(' ');
    let has_bar = || {
        let inside = memchr::memchr(b'[', line.as_bytes()).and_then(|at| line[at + 1..].split_once(']'));
        inside.is_some_and(|(bar, after)| {
            bar.len() >= 10
                && bar.bytes().all(|byte| b"=>#-. ".contains(&byte))
                && after.trim_start().starts_with(|c: char| c.is_ascii_digit())
                && bar.contains(['>', ' '])
                && after.contains(['/', '%'])
        })
    };
    (spins || has_bar()) && !alarm::may_be_trouble(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_frame_and_every_other_line_stay() {
        let frames: String = (1..7).map(|n| format!("lint [{:=<n$}>{:9}] {n}/9\n", "", "")).collect();
        let text = format!("{frames}⠋ retrying after error\n[==========] 3 tests ran, 100%\n");
        assert_eq!(
            drop_frames(&text).unwrap(),
            "[5 progress lines omitted]\nlint [======>         ] 6/9\n⠋ retrying after error\n[==========] 3 tests ran, 100%\n"
        );
    }
}
