//! Text of many lines that a program printed as one JSON string, shown as its lines.

use crate::json;

const HEADING: &str = "[JSON string escapes decoded below]\n";
/// Fewer line breaks do not pay for the heading.
const MIN_BREAKS: usize = 24;

/// Clients cut long output in the middle, so the JSON need not be whole.
pub(super) fn decode(text: &str) -> Option<String> {
    let is_packed = |line: &str| {
        line.len() > 4 * MIN_BREAKS
            && line.contains("\":")
            && memchr::memmem::find_iter(line.as_bytes(), "\\n").nth(MIN_BREAKS).is_some()
    };
    text.contains("\\n").then_some(())?;
    let mut out = String::new();
    let (mut done, mut at) = (0, 0);
    for line in text.split_inclusive('\n') {
        if let Some(decoded) = is_packed(line).then(|| unescape(line)).flatten() {
            out.extend([&text[done..at], HEADING, &decoded]);
            done = at + line.len();
        }
        at += line.len();
    }
    (done > 0).then(|| out + &text[done..])
}

/// `None` if a backslash starts anything but a JSON escape.
fn unescape(line: &str) -> Option<String> {
    let mut out = String::with_capacity(line.len());
    let mut rest = line;
    while let Some((before, escape)) = rest.split_once('\\') {
        out.push_str(before);
        let length = if escape.starts_with('u') { 5 } else { 1 };
        let spelled = escape.get(..length)?;
        match spelled {
            "n" => out.push('\n'),
            "\"" | "\\" => out.push_str(spelled),
            // Half a surrogate pair stays as it is written.
            _ if spelled.starts_with("ud") || spelled.starts_with("uD") => out.extend(["\\", spelled]),
            _ => out.push_str(&json::decode(&format!("\"\\{spelled}\""))?),
        }
        rest = &escape[length..];
    }
    Some(out + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_json_escapes_are_decoded() {
        let line = format!(r#"{{"log":"{}"}}"#, r#"a\t\"b\" c:\\new\n"#.repeat(30));
        assert_eq!(
            decode(&line).unwrap(),
            format!("{HEADING}{{\"log\":\"{}\"}}", "a\t\"b\" c:\\new\n".repeat(30))
        );
        assert_eq!(decode(&format!(r#""dirs": {}"#, r"C:\new\src ".repeat(30))), None);
    }
}
