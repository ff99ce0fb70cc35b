//! Tells source code by its looks. Any program can print a file, so the command cannot always tell.

use crate::scan;

/// How many lines are looked at.
const SAMPLE: usize = 24;
const SAMPLE_BYTES: usize = 2048;
/// Fewer lines of code than this may be an error's quotation.
const MIN_CODE_LINES: usize = 4;

/// Whether `text` opens like a source file, or a third of its first lines are statements.
pub(super) fn looks_like_source(text: &str) -> bool {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let mut lines =
        scan::lines(sample).map(str::trim_ascii).filter(|line| !line.is_empty()).take(SAMPLE).peekable();
    if lines.peek().is_some_and(|first| opens_file(first)) {
        return true;
    }
    // A traceback quotes a line of code for each frame.
    let lines = lines.take_while(|line| !line.starts_with("File \""));
    let (all, code) =
        lines.fold((0, 0), |(all, code), line| (all + 1, code + usize::from(is_statement(line))));
    code >= MIN_CODE_LINES && 3 * code >= all
}

fn opens_file(line: &str) -> bool {
    match line.split_once(' ').unwrap_or((line, "")) {
        ("import" | "package" | "use", name) => !name.contains(' ') || line.ends_with([';', '"', '\'', '{']),
        ("from", rest) => rest.contains(" import "),
        ("def" | "class", _) => line.ends_with([':', '{', '(']),
        (first, _) => matches!(first, "#include" | "<?php") || first.starts_with("#!/"),
    }
}

fn is_statement(line: &str) -> bool {
    let first = line.bytes().take_while(u8::is_ascii_lowercase).count();
    let is_keyword = matches!(
        &line[..first],
        "def"
            | "class"
            | "import"
            | "from"
            | "return"
            | "if"
            | "elif"
            | "else"
            | "for"
            | "self"
            | "fn"
            | "pub"
            | "func"
            | "function"
            | "const"
            | "let"
            | "export"
    );
    is_keyword && line[first..].starts_with([' ', '.', ':']) || line.ends_with(';') || line.ends_with(") {")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_told_from_reports() {
        for code in [
            "import os\n\nTABLE = 1\n",
            "    def wrap(self, text):\n        \"\"\"Wraps.\"\"\"\n",
            "// totals\nfn a(b: u8) {\n    let c = b;\n    go(c);\n    done();\n}\n",
        ] {
            assert!(looks_like_source(code), "{code}");
        }
        for report in [
            &"File \"a.py\", line 3\n  return go()\n".repeat(6),
            "import of 3 rows failed\n",
            "{\n  \"a\": {\n    \"b\": 1\n  },\n  \"c\": {}\n}\n",
            "error: unused\n 3 | let a = 1;\n   | ^\nerror: could not compile\n",
        ] {
            assert!(!looks_like_source(report), "{report}");
        }
    }
}
