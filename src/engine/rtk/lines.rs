//! Walking a text's lines.

/// Each line with its ending.
pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    let last = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    ends.chain(last).map(move |end| &text[std::mem::replace(&mut start, end)..end])
}

/// A line without its ending.
pub(super) fn bare(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}

/// `out`, with a final line break only if `original` has one.
pub(super) fn end_like(mut out: String, original: &str) -> String {
    if !original.ends_with('\n') && out.ends_with('\n') {
        out.pop();
    }
    out
}
