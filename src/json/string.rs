//! JSON strings, which are most of a request's bytes. Tool output has an escape every few dozen
//! bytes, so each function here hops from one to the next.

use std::borrow::Cow;

use super::Unreadable;

pub(super) fn string_end(bytes: &[u8], start: usize) -> Result<usize, Unreadable> {
    let mut at = start + 1;
    loop {
        at = next_special(bytes, at);
        at += match bytes.get(at..).unwrap_or_default() {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'n' | b't' | b'"' | b'\\' | b'r' | b'/' | b'b' | b'f', ..] => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => 6,
            _ => return Err(Unreadable::Syntax(at)),
        };
    }
}

/// The next quote, backslash or control character, or the end. Looks at eight bytes at a time.
fn next_special(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    loop {
        let rest = &bytes[at..];
        let word = u64::from_le_bytes(
            rest.first_chunk()
                .copied()
                .unwrap_or_else(|| std::array::from_fn(|i| rest.get(i).copied().unwrap_or(0))),
        );
        let found = (below(word, 0x20)
            | below(word ^ (ONES * u64::from(b'"')), 1)
            | below(word ^ (ONES * u64::from(b'\\')), 1))
            & (ONES << 7);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
}

/// Decodes a JSON string literal. Fails on half a surrogate pair, which no `str` can hold.
pub(crate) fn decode(literal: &str) -> Option<Cow<'_, str>> {
    unescape(literal.strip_prefix('"')?.strip_suffix('"')?)
}

/// Decodes the escapes in `text`. Fails on a backslash that starts none.
pub(crate) fn unescape(text: &str) -> Option<Cow<'_, str>> {
    let Some(mut at) = memchr::memchr(b'\\', text.as_bytes()) else { return Some(Cow::Borrowed(text)) };
    let unit = |at: usize| {
        text.get(at..at + 6)?
            .strip_prefix("\\u")
            .filter(|hex| !hex.starts_with('+'))
            .and_then(|hex| u16::from_str_radix(hex, 16).ok())
    };
    let (mut out, mut done) = (String::with_capacity(text.len()), 0);
    while let Some(&special) = text.as_bytes().get(at) {
        if special != b'\\' {
            at = next_special(text.as_bytes(), at + 1);
            continue;
        }
        out.push_str(&text[done..at]);
        done = at + 2;
        out.push(match *text.as_bytes().get(at + 1)? {
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'b' => '\x08',
            b'f' => '\x0c',
            byte @ (b'"' | b'\\' | b'/') => char::from(byte),
            _ => {
                let decoded = char::decode_utf16([unit(at)?].into_iter().chain(unit(at + 6))).next()?.ok()?;
                done = at + 6 * decoded.len_utf16();
                decoded
            }
        });
        at = next_special(text.as_bytes(), done);
    }
    out.push_str(&text[done..]);
    Some(Cow::Owned(out))
}

/// Appends `text` as it stands between the quotes of a JSON string.
pub(crate) fn write_escaped(out: &mut Vec<u8>, text: &str) {
    let (bytes, mut done) = (text.as_bytes(), 0);
    loop {
        let at = next_special(bytes, done);
        out.extend_from_slice(&bytes[done..at]);
        match bytes.get(at) {
            None => return,
            Some(b'\n') => out.extend_from_slice(b"\\n"),
            Some(b'\t') => out.extend_from_slice(b"\\t"),
            Some(b'\r') => out.extend_from_slice(b"\\r"),
            Some(&byte @ (b'"' | b'\\')) => out.extend_from_slice(&[b'\\', byte]),
            Some(control) => out.extend_from_slice(format!("\\u{control:04x}").as_bytes()),
        }
        done = at + 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn strings_read_and_write_as_in_serde_json(literal in r#""(plain text|é|\\[nrtbf/"\\x]|\\u(00e9|001b|d83d|de00|\+123|12)){0,6}""#) {
            let expected = serde_json::from_str::<String>(&literal).ok();
            prop_assert_eq!(decode(&literal).map(Cow::into_owned), expected.clone());
            let (text, mut written) = (expected.unwrap_or_default(), b"\"".to_vec());
            write_escaped(&mut written, &text);
            written.push(b'"');
            prop_assert_eq!(serde_json::from_slice::<String>(&written).unwrap(), text);
        }
    }
}
