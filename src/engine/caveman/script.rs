//! Where words begin and end, with or without spaces between them.

/// Han, kana and their punctuation: text with no spaces between its words.
pub(super) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

/// Whether `c` continues a word of a spaced script.
pub(super) fn joins(c: char) -> bool {
    matches!(c, '\'' | '’' | '-' | '_') || (c.is_alphanumeric() && !is_unspaced(c))
}

/// The words of `text` with their offsets. Each character of an unspaced script counts as one.
pub(super) fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (skipped, first) = text[at..].char_indices().find(|(_, c)| c.is_alphanumeric())?;
        let start = at + skipped;
        let rest = &text[start..];
        let length = if is_unspaced(first) {
            first.len_utf8()
        } else {
            rest.find(|c| !joins(c)).unwrap_or(rest.len())
        };
        at = start + length;
        Some((start, &rest[..length]))
    })
}

/// The form in which characters are compared: lower case, with one apostrophe.
pub(super) fn fold(c: char) -> char {
    match c {
        '’' => '\'',
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}
