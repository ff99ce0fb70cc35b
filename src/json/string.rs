//! JSON strings, which are most of a request's bytes. Tool output has an escape every few dozen
//! bytes, so each function here hops from one to the next.

use std::borrow::Cow;

use wide::u8x16;

use super::Unreadable;
use crate::scan::{places, positions};

/// Copying this many bytes and dropping the excess is faster than copying an unforeseen number.
const STEP: usize = 64;
/// Each character that has a short escape, and its letter.
const SHORT: [(u8, u8); 8] = [
    (b'\n', b'n'),
    (b'\t', b't'),
    (b'\r', b'r'),
    (0x08, b'b'),
    (0x0c, b'f'),
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'/', b'/'),
];
/// The same by letter and by character, or 0: which escape comes next is too hard to predict for a `match`.
const TABLES: ([u8; 256], [u8; 256]) = {
    let (mut characters, mut letters, mut at) = ([0; 256], [0; 256], 0);
    while at < SHORT.len() {
        let (character, letter) = SHORT[at];
        (characters[letter as usize], letters[character as usize]) = (character, letter);
        at += 1;
    }
    (characters, letters)
};
static CHARACTER_OF: [u8; 256] = TABLES.0;
static LETTER_OF: [u8; 256] = TABLES.1;

pub(super) fn string_end(bytes: &[u8], start: usize) -> Result<usize, Unreadable> {
    let mut at = start + 1;
    loop {
        // The common escapes are passed without a branch. Any other backslash stops the search
        // first, so none of these is itself escaped.
        let mut stops = positions::<16>(&bytes[at..], |chunk| {
            let quotes = places(chunk, b'"');
            let common = places(chunk, b'\\') & (quotes | places(chunk, b'n') | places(chunk, b't')) >> 1;
            specials(chunk) & !(common | common << 1)
        });
        at += stops.next().ok_or(Unreadable::Syntax(bytes.len()))?;
        at += match &bytes[at..] {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', letter, ..] if CHARACTER_OF[usize::from(*letter)] != 0 => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => 6,
            _ => return Err(Unreadable::Syntax(at)),
        };
    }
}

/// A bit for each quote, backslash and control character.
#[inline(always)]
fn specials(chunk: u8x16) -> u32 {
    places(chunk, b'"') | places(chunk, b'\\') | chunk.min(u8x16::splat(0x1f)).simd_eq(chunk).to_bitmask()
}

/// Decodes a JSON string literal. Fails on half a surrogate pair, which no `str` can hold.
pub(crate) fn decode(literal: &str) -> Option<Cow<'_, str>> {
    unescape(literal.strip_prefix('"')?.strip_suffix('"')?)
}

/// Decodes the escapes in `text`. Fails on a backslash that starts none.
pub(crate) fn unescape(text: &str) -> Option<Cow<'_, str>> {
    if memchr::memchr(b'\\', text.as_bytes()).is_none() {
        return Some(Cow::Borrowed(text));
    }
    let unit = |at: usize| {
        text.get(at..at + 6)?
            .strip_prefix("\\u")
            .filter(|hex| !hex.starts_with('+'))
            .and_then(|hex| u16::from_str_radix(hex, 16).ok())
    };
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    for at in positions::<STEP>(text.as_bytes(), |chunk| places(chunk, b'\\')) {
        let Some(length) = at.checked_sub(done) else { continue };
        let end = out.len() + length;
        match text.get(done..done + STEP).filter(|_| length <= STEP) {
            Some(step) => out.push_str(step),
            None => out.push_str(&text[done..at]),
        }
        out.truncate(end);
        done = at + 2;
        match CHARACTER_OF[usize::from(*text.as_bytes().get(at + 1)?)] {
            character @ 1..0x80 => out.push(char::from(character)),
            _ => {
                let decoded = char::decode_utf16([unit(at)?].into_iter().chain(unit(at + 6))).next()?.ok()?;
                done = at + 6 * decoded.len_utf16();
                out.push(decoded);
            }
        }
    }
    out.push_str(&text[done..]);
    Some(Cow::Owned(out))
}

/// Appends `text` as it stands between the quotes of a JSON string.
pub(crate) fn write_escaped(out: &mut Vec<u8>, text: &str) {
    let (bytes, mut done) = (text.as_bytes(), 0);
    for at in positions::<STEP>(bytes, specials) {
        let end = out.len() + at - done;
        match bytes[done..].first_chunk::<STEP>().filter(|_| at - done <= STEP) {
            Some(step) => out.extend_from_slice(step),
            None => out.extend_from_slice(&bytes[done..at]),
        }
        out.truncate(end);
        match LETTER_OF[usize::from(bytes[at])] {
            0 => out.extend_from_slice(format!("\\u{:04x}", bytes[at]).as_bytes()),
            letter => out.extend_from_slice(&[b'\\', letter]),
        }
        done = at + 1;
    }
    out.extend_from_slice(&bytes[done..]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn strings_read_and_write_as_in_serde_json(literal in r#""(plain text|é|(word é ){1,12}|\\[nrtbf/"\\x]|\\u(00e9|001b|d83d|de00|\+123|12)){0,9}""#) {
            let expected = serde_json::from_str::<String>(&literal).ok();
            prop_assert_eq!(decode(&literal).map(Cow::into_owned), expected.clone());
            let (text, mut written) = (expected.unwrap_or_default(), b"\"".to_vec());
            write_escaped(&mut written, &text);
            written.push(b'"');
            prop_assert_eq!(serde_json::from_slice::<String>(&written).unwrap(), text);
        }

        #[test]
        fn a_string_ends_where_serde_json_says(text in r#""(a|n|t|words|\\[nt"\\]|\\[nt"\\]|\\u00e9){0,24}(\\|\\x|\n)?"?[nt"\\]{0,4}"#) {
            let mut strings = serde_json::Deserializer::from_str(&text).into_iter::<String>();
            let expected = strings.next().unwrap().ok().map(|_| strings.byte_offset());
            prop_assert_eq!(string_end(text.as_bytes(), 0).ok(), expected);
        }
    }
}
