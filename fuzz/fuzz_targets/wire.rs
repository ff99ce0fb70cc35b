//! Any bytes as a request, in any format and mode.
#![no_main]

mod oracle;

use tower_terse::Format;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, body)) = input.split_first() else { return };
    let formats = [Format::Chat, Format::Responses, Format::Anthropic, Format::Gemini, Format::Converse];
    oracle::compress(choice, formats[usize::from(choice / 16) % 5], body);
});
