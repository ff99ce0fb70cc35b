//! Fits `src/tokens/weights.bin` to the o200k tokenizer.
//!
//! `cargo run --release --example fit-tokens -- FILE... > weights.bin`
//!
//! Give it tens of megabytes of what requests hold: source code in several languages,
//! documentation, JSON, logs, hashes, base64 and prose in many scripts.

#[path = "../src/tokens/window.rs"]
mod window;

use std::io::Write;

use window::{BUCKETS, UNIT, buckets};

const PASSES: usize = 6;
const SAMPLE_BYTES: usize = 120;

fn main() -> std::io::Result<()> {
    let tokenizer = bpe_openai::o200k_base();
    let texts: Vec<String> =
        std::env::args().skip(1).map(std::fs::read_to_string).collect::<Result<_, _>>()?;
    let mut samples = Vec::new();
    for text in &texts {
        let (mut start, mut end) = (0, 0);
        for line in text.split_inclusive('\n') {
            end += line.len();
            if end - start >= SAMPLE_BYTES {
                samples.push((&text[start..end], tokenizer.count(&text[start..end]) as f32));
                start = end;
            }
        }
    }
    samples.sort_by_cached_key(|(text, _)| *blake3::hash(text.as_bytes()).as_bytes());
    samples.dedup_by_key(|(text, _)| *text);

    // Normalised least mean squares, with a step that shrinks each pass.
    let mut weights = vec![0.35_f32; BUCKETS];
    for pass in 0..PASSES {
        for (text, tokens) in &samples {
            let estimate: f32 = buckets(text.as_bytes()).map(|bucket| weights[bucket]).sum();
            let step = (tokens - estimate) / text.len() as f32 * 0.3 / (1 << pass) as f32;
            for bucket in buckets(text.as_bytes()) {
                weights[bucket] = (weights[bucket] + step).clamp(0.0, 255.0 / UNIT as f32);
            }
        }
    }
    let table: Vec<u8> = weights.iter().map(|weight| (weight * UNIT as f32).round() as u8).collect();
    std::io::stdout().write_all(&table)
}
