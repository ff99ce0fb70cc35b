//! The features of the token estimate, shared with the program that fits it.

const BITS: u32 = 16;
pub(crate) const BUCKETS: usize = 1 << BITS;
/// The weight of one whole token.
pub(crate) const UNIT: usize = 128;

/// For each byte, the table index of the three bytes that end with it.
pub(crate) fn buckets(text: &[u8]) -> impl Iterator<Item = usize> {
    text.iter().scan(u32::from_be_bytes(*b"\n\n\n\0"), |window, &byte| {
        *window = (*window | u32::from(byte)) << 8;
        Some(((*window >> 8).wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize)
    })
}
