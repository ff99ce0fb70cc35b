//! The wording of what stands in for omitted text.

/// `[12 progress lines omitted]`. `what` describes the lines and may be empty.
pub(super) fn omitted(count: usize, what: &str) -> String {
    let space = if what.is_empty() { "" } else { " " };
    format!("[{count} {what}{space}{} omitted]", lines(count))
}

pub(super) fn lines(count: usize) -> &'static str {
    if count == 1 { "line" } else { "lines" }
}
