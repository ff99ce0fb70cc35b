//! The features of the token estimate, shared with the program that fits it.

const BITS: u32 = 16;
pub(crate) const BUCKETS: usize = 1 << BITS;
/// The weight of one whole token.
pub(crate) const UNIT: usize = 128;

/// For each byte, the table index of the three bytes that end with it.
pub(crate) fn buckets(text: &[u8]) -> impl Iterator<Item = usize> {
    let opening = text.iter().take(3).scan(u32::from_be_bytes([b'\n'; 4]), |window, &byte| {
        *window = *window << 8 | u32::from(byte);
        Some(*window)
    });
    // Loading each window whole spares it the wait for the one before.
    let windows = opening.chain(text.array_windows().map(|window| u32::from_be_bytes(*window)));
    windows.map(|window| ((window & 0xFF_FFFF).wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize)
}
