//! Reads a provider's `usage` from a response as it streams past.

use serde::Serialize;
use serde_json::Value;

use super::framing::{Framing, Piece};

/// The tokens of one request as its provider counted them. The three kinds of input do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    /// Input that was neither read from the cache nor written to it.
    pub input_tokens: u64,
    /// Input that was read from the cache.
    pub cache_read_tokens: u64,
    /// Input that was written to the cache.
    pub cache_write_tokens: u64,
    /// The part of those writes that is kept for an hour.
    pub cache_write_1h_tokens: u64,
    /// Output, with reasoning.
    pub output_tokens: u64,
}

#[derive(Clone, Copy)]
enum Count {
    Input,
    /// All input, where the cached part is also given on its own.
    Prompt,
    Read,
    Write,
    Write1h,
    Output,
    Thoughts,
}

/// Where each provider puts its counts. Of two that give the same count, the later one wins.
const FIELDS: &[(&str, Count)] = &[
    ("/input_tokens", Count::Input),
    ("/output_tokens", Count::Output),
    ("/cache_read_input_tokens", Count::Read),
    ("/cache_creation_input_tokens", Count::Write),
    ("/cache_creation/ephemeral_1h_input_tokens", Count::Write1h),
    ("/input_tokens_details/cached_tokens", Count::Read),
    ("/input_tokens_details/cache_write_tokens", Count::Write),
    ("/prompt_tokens", Count::Prompt),
    ("/completion_tokens", Count::Output),
    ("/prompt_cache_hit_tokens", Count::Read),
    ("/prompt_tokens_details/cached_tokens", Count::Read),
    ("/prompt_tokens_details/cache_write_tokens", Count::Write),
    ("/promptTokenCount", Count::Prompt),
    ("/cachedContentTokenCount", Count::Read),
    ("/candidatesTokenCount", Count::Output),
    ("/thoughtsTokenCount", Count::Thoughts),
    ("/inputTokens", Count::Input),
    ("/outputTokens", Count::Output),
    ("/cacheReadInputTokens", Count::Read),
    ("/cacheWriteInputTokens", Count::Write),
];
const KEYS: [&[u8]; 2] = [b"usage", b"usageMetadata"];
const MAX_OBJECT: usize = 16 << 10;

/// Finds the usage in a response of any provider, however it is cut into chunks. It keeps about a
/// megabyte at most, and none of the model's text.
///
/// ```
/// let mut reader = tower_terse::gateway::UsageReader::default();
/// reader.push(b"data: {\"usage\":{\"prompt_tokens\":100,\"prompt_tokens_de");
/// reader.push(b"tails\":{\"cached_tokens\":80},\"completion_tokens\":7}}\n\n");
/// let usage = reader.usage().unwrap();
/// assert_eq!((usage.input_tokens, usage.cache_read_tokens, usage.output_tokens), (20, 80, 7));
/// ```
#[derive(Debug, Default)]
pub struct UsageReader {
    framing: Framing,
    scanner: Scanner,
    counts: [Option<u32>; 7],
}

impl UsageReader {
    /// Reads the next bytes of the body.
    pub fn push(&mut self, bytes: &[u8]) {
        let Self { framing, scanner, counts } = self;
        framing.push(bytes, &mut |piece| match piece {
            Piece::EventEnd => *scanner = Scanner::default(),
            Piece::Json(json) => json.iter().filter_map(|&byte| scanner.step(byte)).for_each(|usage| {
                // Streams repeat their counts as they grow, and may leave out those that did not.
                let number = |path| usage.pointer(path)?.as_u64()?.try_into().ok();
                for &(path, count) in FIELDS {
                    counts[count as usize] = number(path).or(counts[count as usize]);
                }
                if usage.get("input_tokens_details").is_some() {
                    counts[Count::Prompt as usize] =
                        number("/input_tokens").or(counts[Count::Prompt as usize]);
                }
            }),
        });
    }

    /// The usage so far, if the provider has reported any.
    pub fn usage(&self) -> Option<Usage> {
        let given = |count: Count| self.counts[count as usize].map(u64::from);
        let count = |count| given(count).unwrap_or(0);
        let cached = count(Count::Read) + count(Count::Write);
        Some(Usage {
            input_tokens: given(Count::Prompt)
                .map(|all| all.saturating_sub(cached))
                .or(given(Count::Input))?,
            cache_read_tokens: count(Count::Read),
            cache_write_tokens: count(Count::Write),
            cache_write_1h_tokens: count(Count::Write1h).min(count(Count::Write)),
            output_tokens: count(Count::Output) + count(Count::Thoughts),
        })
    }
}

/// Follows strings and braces, to tell the provider's `usage` from one that the model wrote.
#[derive(Debug, Default)]
struct Scanner {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The start of the latest string, until something other than a colon follows it.
    key: [u8; 14],
    key_length: usize,
    /// The usage object so far, and the depth that it started at.
    object: Option<(Vec<u8>, usize)>,
}

impl Scanner {
    fn step(&mut self, byte: u8) -> Option<Value> {
        self.object.take_if(|(text, _)| {
            text.push(byte);
            text.len() > MAX_OBJECT
        });
        if self.in_string {
            self.in_string = self.escaped || byte != b'"';
            self.escaped = !self.escaped && byte == b'\\';
            if let Some(place) = self.key.get_mut(self.key_length).filter(|_| self.in_string) {
                (*place, self.key_length) = (byte, self.key_length + 1);
            }
            return None;
        }
        if byte == b':' || byte.is_ascii_whitespace() {
            return None;
        }
        let key = &self.key[..std::mem::take(&mut self.key_length)];
        match byte {
            b'"' => self.in_string = true,
            b'{' => {
                // It is in the outermost object or one below; a tool call's arguments lie deeper.
                if self.depth <= 2 && self.object.is_none() && KEYS.contains(&key) {
                    self.object = Some((vec![byte], self.depth));
                }
                self.depth += 1;
            }
            b'}' => {
                self.depth = self.depth.saturating_sub(1);
                let (text, _) = self.object.take_if(|(_, depth)| *depth == self.depth)?;
                return serde_json::from_slice(&text).ok();
            }
            _ => {}
        }
        None
    }
}
