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

/// Whether an earlier step wrote this line in place of others.
pub(super) fn is_marker(line: &str) -> bool {
    line.starts_with('[') && [" omitted]", "x more]"].iter().any(|end| bare(line).ends_with(end))
}

/// What stands in for part of a line.
pub(super) fn characters_omitted(count: usize) -> String {
    format!("[{count} characters omitted]")
}

/// The lines that `keep` picks by their number, and markers, with a count of the others at the first of them.
pub(super) fn keep_only(text: &str, mut keep: impl FnMut(usize, &str) -> bool) -> Option<String> {
    let (mut out, mut first, mut count) = (String::new(), None, 0);
    for (at, line) in split(text).enumerate() {
        if keep(at, bare(line)) || is_marker(line) {
            out.push_str(line);
        } else {
            first.get_or_insert(out.len());
            count += 1;
        }
    }
    out.insert_str(first?, &(crate::engine::marker::omitted(count, "") + "\n"));
    (out.len() < text.len()).then(|| end_like(out, text))
}
