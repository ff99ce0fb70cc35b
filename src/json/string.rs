//! JSON strings, which are most of a request's bytes. Tool output has an escape every few dozen
//! bytes, so each function here hops from one to the next.

use std::borrow::Cow;

use wide::u8x16;

use super::Unreadable;

pub(super) fn string_end(bytes: &[u8], start: usize) -> Result<usize, Unreadable> {
    let mut at = start + 1;
    loop {
        // The common escapes are passed without a branch. Any other backslash stops the search
        // first, so none of these is itself escaped.
        at = find(bytes, at, |chunk| {
            let quotes = places(chunk, b'"');
            let common = places(chunk, b'\\') & (quotes | places(chunk, b'n') | places(chunk, b't')) >> 1;
            specials(chunk) & !(common | common << 1)
        });
        at += match bytes.get(at..).unwrap_or_default() {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'n' | b't' | b'"' | b'\\' | b'r' | b'/' | b'b' | b'f', ..] => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => 6,
            _ => return Err(Unreadable::Syntax(at)),
        };
    }
}

/// The next quote, backslash or control character, or the end.
#[inline(always)]
fn next_special(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, specials)
}

/// A bit for each quote, backslash and control character.
#[inline(always)]
fn specials(chunk: u8x16) -> u32 {
    places(chunk, b'"') | places(chunk, b'\\') | chunk.min(u8x16::splat(0x1f)).simd_eq(chunk).to_bitmask()
}

#[inline(always)]
fn places(chunk: u8x16, byte: u8) -> u32 {
    chunk.simd_eq(u8x16::splat(byte)).to_bitmask()
}

/// The first byte that `stops` sets a bit for, sixteen at a time. It must stop at a zero byte.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, stops: impl Fn(u8x16) -> u32) -> usize {
    loop {
        let rest = &bytes[at..];
        let found = stops(u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(|| padded(rest))));
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += 16;
    }
}

/// The last bytes, and zeros that stop the search at their end.
#[cold]
fn padded(rest: &[u8]) -> [u8; 16] {
    let mut chunk = [0; 16];
    chunk[..rest.len()].copy_from_slice(rest);
    chunk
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

        #[test]
        fn a_string_ends_where_serde_json_says(text in r#""(a|n|t|words|\\[nt"\\]|\\[nt"\\]|\\u00e9){0,24}(\\|\\x|\n)?"?[nt"\\]{0,4}"#) {
            let mut strings = serde_json::Deserializer::from_str(&text).into_iter::<String>();
            let expected = strings.next().unwrap().ok().map(|_| strings.byte_offset());
            prop_assert_eq!(string_end(text.as_bytes(), 0).ok(), expected);
        }
    }
}
