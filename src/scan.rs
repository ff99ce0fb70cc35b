//! Finds bytes that stand close together, such as line feeds and escapes.
//!
//! `memchr` starts over after each find. Here one comparison gives all the finds in a stretch, which
//! takes half the time on tool output.

use wide::u8x16;

/// A bit for each of sixteen bytes that equals `byte`.
#[inline(always)]
pub(crate) fn places(chunk: u8x16, byte: u8) -> u32 {
    chunk.simd_eq(u8x16::splat(byte)).to_bitmask()
}

/// Each byte that `marks` sets a bit for, which it must not do for a space. `STRIDE` bytes are
/// compared at once: 16 to find the first, up to 64 to find all.
#[inline(always)]
pub(crate) fn positions<const STRIDE: usize>(
    bytes: &[u8],
    marks: impl Fn(u8x16) -> u32,
) -> impl Iterator<Item = usize> {
    let (mut next, mut found) = (0, 0_u64);
    std::iter::from_fn(move || {
        while found == 0 {
            let (rest, last) = (bytes.get(next..)?, &mut None);
            let stretch = rest.first_chunk::<STRIDE>().unwrap_or_else(|| last.insert(padded(rest)));
            for (at, chunk) in stretch.as_chunks().0.iter().enumerate() {
                found |= u64::from(marks(u8x16::from_array(*chunk))) << (16 * at);
            }
            next += STRIDE;
        }
        let at = next - STRIDE + found.trailing_zeros() as usize;
        found &= found - 1;
        Some(at)
    })
}

#[inline(always)]
pub(crate) fn line_feeds(text: &str) -> impl Iterator<Item = usize> {
    positions::<64>(text.as_bytes(), |chunk| places(chunk, b'\n'))
}

/// Each line with its ending.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = line_feeds(text).map(|at| at + 1);
    let last = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    ends.chain(last).map(move |end| &text[std::mem::replace(&mut start, end)..end])
}

#[cold]
fn padded<const STRIDE: usize>(rest: &[u8]) -> [u8; STRIDE] {
    let mut stretch = [b' '; STRIDE];
    stretch[..rest.len()].copy_from_slice(rest);
    stretch
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn finds_what_memchr_finds(text in "(\n|é|a{1,70}){0,12}") {
            prop_assert!(line_feeds(&text).eq(memchr::memchr_iter(b'\n', text.as_bytes())));
        }
    }
}
