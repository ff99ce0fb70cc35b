//! The wording of what stands in for omitted text.

/// `[12 progress lines omitted]`. `what` describes the lines and may be empty.
pub(super) fn omitted(count: usize, what: &str) -> String {
    let space = if what.is_empty() { "" } else { " " };
    format!("[{count} {what}{space}{} omitted]", lines(count))
}

pub(super) fn lines(count: usize) -> &'static str {
    if count == 1 { "line" } else { "lines" }
}

/// Whether a line may report trouble, and so must not be taken for noise.
pub(super) fn is_alarming(line: &str) -> bool {
    static WORDS: std::sync::LazyLock<aho_corasick::AhoCorasick> = std::sync::LazyLock::new(|| {
        let words =
            ["error", "warn", "fail", "fatal", "panic", "denied", "exception", "traceback", "✖", "✗", "❌"];
        aho_corasick::AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(words)
            .expect("the words are few and short")
    });
    WORDS.is_match(line)
}
