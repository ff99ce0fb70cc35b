//! A long line that stands earlier in the same output, sent as its first words.

use std::ops::Range;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::{Cut, MIN_SAVED};
use crate::count_tokens;

const MARKER: &str = "[rest as above]";
/// The first words run to a space or a colon after this many bytes.
const OPENING_BYTES: usize = 28;
const MIN_REST_BYTES: usize = 48;
/// With more lines that start alike, a reader would have to compare too much.
const MAX_ALIKE: usize = 8;
/// A line break within a JSON string.
const ESCAPED_BREAK: &str = "\\n";
/// A diff's lines stay whole, and a sign alone does not tell two lines apart.
const DIFF_SIGNS: [char; 2] = ['+', '-'];
/// The ends of the JSON keys under which tools return code.
const CODE_KEYS: [&str; 7] =
    ["\"body\"", "hunk\"", "\"patch\"", "\"diff\"", "\"content\"", "\"code\"", "\"source\""];

pub(super) struct Echoes<'a> {
    block: usize,
    whole: &'a str,
    has_code_key: Option<bool>,
    /// The distinct lines so far, by their first bytes: the first, which is mostly alone, and the others.
    alike: HashMap<&'a [u8; OPENING_BYTES], (&'a str, Vec<&'a str>)>,
}

impl<'a> Echoes<'a> {
    pub(super) fn new(block: usize, whole: &'a str) -> Self {
        Self { block, whole, has_code_key: None, alike: HashMap::new() }
    }

    /// Takes in the next line that is sent, and adds the cuts of its repeated parts.
    pub(super) fn cut(&mut self, line: Range<usize>, cuts: &mut Vec<Cut>) {
        let (text, mut start) = (&self.whole[line.clone()], line.start);
        if !text.contains(ESCAPED_BREAK) {
            return cuts.extend(self.echo(line));
        }
        let whole = self.whole;
        let has_code_key =
            *self.has_code_key.get_or_insert_with(|| CODE_KEYS.iter().any(|key| whole.contains(key)));
        for piece in text.split(ESCAPED_BREAK) {
            let end = start + piece.len();
            // A cut must leave the ends of the string, and so the JSON around it, whole.
            let within_string = end < line.end && piece.matches('"').count() == piece.matches("\\\"").count();
            let may_cut = within_string && !piece.ends_with('\\') && !is_code(piece, has_code_key);
            cuts.extend(self.echo(start..end).filter(|_| may_cut));
            start = end + ESCAPED_BREAK.len();
        }
    }

    /// Takes in a line that must stay whole.
    pub(super) fn keep(&mut self, line: Range<usize>) {
        self.cut(line, &mut Vec::new());
    }

    fn echo(&mut self, line: Range<usize>) -> Option<Cut> {
        let words = self.whole[line.clone()].trim_start_matches(DIFF_SIGNS).trim_start();
        let (first, others) = match self.alike.entry(words.as_bytes().first_chunk()?) {
            Entry::Occupied(alike) => alike.into_mut(),
            Entry::Vacant(place) => {
                place.insert((words, Vec::new()));
                return None;
            }
        };
        if others.len() >= MAX_ALIKE {
            return None;
        } else if *first != words && !others.contains(&words) {
            others.push(words);
            return None;
        }
        let alike = others.iter().chain([&*first]);
        // The opening goes on until it has parted from every other line.
        let common = |other: &&str| other.bytes().zip(words.bytes()).take_while(|(a, b)| a == b).count();
        let parted = alike.filter(|other| **other != words).map(common).fold(OPENING_BYTES, usize::max);
        // A cut within a time would suggest that the times differ.
        let ends_word =
            |around: &[u8]| !matches!(around, [b'0'..=b'9', b':', b'0'..=b'9']) && b" :".contains(&around[1]);
        let rest = &words[parted + words.as_bytes().get(parted - 1..)?.windows(3).position(ends_word)? + 1..];
        let saved = (rest.len() >= MIN_REST_BYTES)
            .then(|| count_tokens(rest).saturating_sub(count_tokens(MARKER)))?;
        (saved >= MIN_SAVED).then(|| Cut {
            span: line.end - rest.len()..line.end,
            marker: MARKER.into(),
            saved,
            lender: self.block,
        })
    }
}

/// Code and diffs in a JSON string may be quoted to edit a file, and their lines are mostly indented.
/// A comment under another key is more likely documentation.
fn is_code(line: &str, under_code_key: bool) -> bool {
    let is_indented = line.starts_with(' ') || line.starts_with("\\t");
    line.starts_with(DIFF_SIGNS) || is_indented && (under_code_key || !line.trim_start().starts_with("//"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const REST: &str = "maps to the `owner` and `repo` path parameters of the REST API, as its manual says";

    fn echoed(text: &str) -> String {
        let (mut echoes, mut cuts, mut start) = (Echoes::new(0, text), Vec::new(), 0);
        for line in text.split('\n') {
            echoes.cut(start..start + line.len(), &mut cuts);
            start += line.len() + 1;
        }
        let mut out = text.to_owned();
        cuts.iter().rev().for_each(|cut| out.replace_range(cut.span.clone(), &cut.marker));
        out
    }

    #[test]
    fn the_opening_tells_the_line_from_all_others() {
        let [a, b] =
            ["source", "target"].map(|side| format!("the name of the repository at the {side} {REST}"));
        assert_eq!(
            echoed(&format!("{a}\n{b}\n{a}")),
            format!("{a}\n{b}\nthe name of the repository at the source {MARKER}")
        );
    }

    #[test]
    fn indented_code_within_a_json_string_stays() {
        let line = format!("    raise Error(the full name of the repository {REST})");
        let body = serde_json::json!([format!("a\n{line}\n{line}\nb")]).to_string();
        assert_eq!(echoed(&body), body);
    }

    #[test]
    fn lines_within_json_strings_are_cut_and_the_json_stays_valid() {
        let line = format!("// the full name of the repository {REST}");
        let rows = serde_json::json!([format!("a\n{line}\n{line}\nb"), format!("c\n{line}\n{line}")]);
        let short = format!("// the full name of the repository {MARKER}");
        assert_eq!(
            echoed(&rows.to_string()),
            serde_json::json!([format!("a\n{line}\n{short}\nb"), format!("c\n{short}\n{line}")]).to_string()
        );
    }
}
