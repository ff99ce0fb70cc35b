//! The headers that the layer reads and writes.

use http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::Stats;

const COMPRESSION: HeaderName = HeaderName::from_static("x-omniroute-compression");
const RECOVERY: HeaderName = HeaderName::from_static("x-terse-recovery");
const ANTHROPIC_BETA: HeaderName = HeaderName::from_static("anthropic-beta");

/// Headers and trailers that hold a digest of the body, or a signature that may cover one.
const SEALS: [&str; 7] = [
    "content-digest",
    "repr-digest",
    "digest",
    "content-md5",
    "signature",
    "x-amz-content-sha256",
    "x-content-sha256",
];

/// The items of a comma-separated header, over all of its lines.
pub(super) fn list<'a>(headers: &'a HeaderMap, name: &HeaderName) -> impl Iterator<Item = &'a str> + use<'a> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|item| !item.is_empty())
}

pub(super) fn has_seal(fields: &HeaderMap) -> bool {
    fields.keys().any(|name| SEALS.contains(&name.as_str()))
}

pub(super) fn is_signed(request: &Parts) -> bool {
    has_seal(&request.headers)
        || request.headers.get(AUTHORIZATION).is_some_and(|value| value.as_bytes().starts_with(b"AWS4-"))
        || request.uri.query().is_some_and(|query| query.contains("X-Amz-Signature="))
}

/// Takes out the client's choice of plan, which is not for the upstream. A signature may cover it.
pub(super) fn take_choice(request: &mut Parts) -> Option<HeaderValue> {
    let present = request.headers.contains_key(COMPRESSION);
    (present && !is_signed(request)).then(|| request.headers.remove(COMPRESSION))?
}

pub(super) fn declared_length(headers: &HeaderMap) -> u64 {
    list(headers, &CONTENT_LENGTH).next().and_then(|length| length.parse().ok()).unwrap_or(0)
}

/// Describes a body that replaces the client's and is not encoded.
pub(super) fn describe_body(headers: &mut HeaderMap, length: usize, has_trailers: bool) {
    headers.remove(CONTENT_ENCODING);
    if has_trailers {
        headers.remove(CONTENT_LENGTH);
    } else {
        headers.remove(TRANSFER_ENCODING);
        headers.insert(CONTENT_LENGTH, length.into());
    }
}

/// Adds to the client's betas, on one line, since not every server joins several.
pub(super) fn add_beta(headers: &mut HeaderMap, beta: &str) {
    let mut betas: Vec<_> = list(headers, &ANTHROPIC_BETA).collect();
    if !betas.contains(&beta) {
        betas.push(beta);
        let line = HeaderValue::try_from(betas.join(",")).expect("made of a header's parts");
        headers.insert(ANTHROPIC_BETA, line);
    }
}

pub(super) fn report(headers: &mut HeaderMap, stats: &Stats) {
    let value = |text: String| HeaderValue::try_from(text).expect("fixed names and numbers");
    headers.insert(COMPRESSION, value(stats.header_value()));
    if let Some(recovery) = stats.recovery {
        headers.insert(RECOVERY, value(recovery.to_string()));
    }
}
