//! The features of the token estimate, shared with the program that fits it.

pub(crate) const BUCKETS: usize = 1 << u16::BITS;
/// The weight of one whole token.
pub(crate) const UNIT: usize = 128;
/// How many indices are worked out at once, with vector instructions.
const STRETCH: usize = 64;

/// For each byte, the table index of the three bytes that end with it. Line feeds stand before the text.
pub(crate) fn buckets(text: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).step_by(STRETCH).flat_map(move |start| {
        let (rest, mut padded) = (&text[start.saturating_sub(2)..], [b'\n'; STRETCH + 2]);
        let bytes = rest.first_chunk().filter(|_| start > 0).unwrap_or_else(|| {
            padded
                .iter_mut()
                .skip(if start == 0 { 2 } else { 0 })
                .zip(rest)
                .for_each(|(to, from)| *to = *from);
            &padded
        });
        let indices: [u16; STRETCH] =
            std::array::from_fn(|at| bucket(bytes[at], bytes[at + 1], bytes[at + 2]));
        (0..STRETCH.min(text.len() - start)).map(move |at| usize::from(indices[at]))
    })
}

/// The upper half of the three bytes times `0x9E37_79B1`, in the 16-bit steps that every CPU has vectors for.
fn bucket(first: u8, second: u8, third: u8) -> u16 {
    const HIGH: u16 = 0x9E37;
    const LOW: u16 = 0x79B1;
    let last_two = u16::from(second) << 8 | u16::from(third);
    let carry = (u32::from(last_two) * u32::from(LOW)) >> 16;
    u16::from(first).wrapping_mul(LOW).wrapping_add(last_two.wrapping_mul(HIGH)).wrapping_add(carry as u16)
}
