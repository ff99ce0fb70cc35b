//! What a line of output is good for, told from its shape.

const MODIFIERS: [&str; 14] = [
    "pub",
    "pub(crate)",
    "pub(super)",
    "export",
    "default",
    "async",
    "static",
    "public",
    "private",
    "protected",
    "internal",
    "abstract",
    "final",
    "override",
];
const DECLARERS: [&str; 17] = [
    "fn",
    "func",
    "fun",
    "def",
    "function",
    "class",
    "struct",
    "enum",
    "trait",
    "impl",
    "interface",
    "type",
    "module",
    "mod",
    "namespace",
    "package",
    "record",
];

/// Whether a line of a file declares something or heads a section.
pub(super) fn is_declaration(line: &str) -> bool {
    let code = line.trim_start();
    let top_level = code.len() == line.len();
    let mut words = code.split([' ', '<']);
    let first = words.next().unwrap_or("");
    let is_heading = top_level && first.len() > 1 && first.bytes().all(|byte| byte == b'#');
    let binds = top_level && matches!(first, "const" | "let" | "var" | "val");
    is_heading
        || binds
        || (MODIFIERS.contains(&first) || DECLARERS.contains(&first)) && words.next().is_some()
}

pub(super) fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "*/", "# ", "<!--", "\"\"\""].iter().any(|start| line.trim_start().starts_with(start))
}

/// A fence kept without its partner would swallow what follows.
pub(super) fn is_fence(line: &str) -> bool {
    line.contains("```") || line.contains("~~~")
}

/// The paths and identifiers in a line: names that a model could not guess.
pub(super) fn names(line: &str) -> impl Iterator<Item = &str> {
    let words =
        line.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '/' | '\\' | '-')));
    words.map(|word| word.trim_matches(['.', '-'])).filter(|word| {
        let bytes = word.as_bytes();
        bytes.len() >= 8 && bytes.windows(2).any(|pair| matches!(pair, [b'_' | b'.' | b'/', b'a'..=b'z' | b'A'..=b'Z'] | [b'a'..=b'z', b'A'..=b'Z']))
    })
}

/// Whether a name ends like a file's or has folders.
pub(super) fn is_path(name: &str) -> bool {
    name.contains(['/', '\\'])
        || name.rsplit_once('.').is_some_and(|(_, extension)| {
            extension.len() <= 4 && extension.bytes().all(|byte| byte.is_ascii_lowercase())
        })
}
