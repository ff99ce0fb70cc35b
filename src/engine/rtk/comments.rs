//! Removes the comments of JavaScript and TypeScript, found by a parser.

use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_span::{SourceType, Span};

/// Longer or deeper code is left as it is.
const MAX_BYTES: usize = 64 << 10;
const MAX_DEPTH: usize = 64;
/// The parser recurses, at worst once for each byte (`!!!!x`), so its stack grows with the code.
/// Only the pages that it reaches take memory.
const STACK_PER_BYTE: usize = 16 << 10;

/// Comments that tools read.
const DIRECTIVES: [&str; 6] = ["@ts-", "eslint", "/ <reference", "__PURE__", "@jsx", "webpack"];

/// `None` for another language, for JSX, and for code that does not parse.
pub(super) fn strip(language: &str, code: &str, keep_docs: bool) -> Option<String> {
    // JSX is a syntax error in both of these.
    let source_type = match language {
        "js" | "javascript" | "mjs" | "cjs" | "jsx" => SourceType::unambiguous(),
        "ts" | "typescript" | "mts" | "cts" | "tsx" => SourceType::ts(),
        _ => return None,
    };
    if code.len() > MAX_BYTES || !(code.contains("//") || code.contains("/*")) || is_deep(code) {
        return None;
    }
    let comments = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size((1 << 20) + code.len() * STACK_PER_BYTE);
        thread.spawn_scoped(scope, || comments(code, source_type)).ok()?.join().ok()?
    })?;
    let (mut out, mut copied, mut count) = (String::new(), 0, 0);
    for span in comments {
        let comment = span.source_text(code);
        if keep_docs && comment.starts_with("/**") || DIRECTIVES.iter().any(|word| comment.contains(word)) {
            continue;
        }
        out.push_str(&code[copied..span.start as usize]);
        copied = span.end as usize;
        count += 1;
        let line_ends = code[copied..].starts_with(['\r', '\n']);
        let kept = out.trim_end_matches([' ', '\t']).len();
        if !line_ends {
            // A comment parts two tokens, and a line break in it can end a statement.
            out.push(if comment.contains('\n') { '\n' } else { ' ' });
            continue;
        }
        out.truncate(kept);
        if out.is_empty() || out.ends_with('\n') {
            copied += if code[copied..].starts_with("\r\n") { 2 } else { 1 };
        }
    }
    let plural = if count == 1 { "" } else { "s" };
    let out = format!("{out}{}// [{count} comment{plural} omitted]\n", &code[copied..]);
    (out.len() < code.len()).then_some(out)
}

fn comments(code: &str, source_type: SourceType) -> Option<Vec<Span>> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, code, source_type).parse();
    parsed
        .diagnostics
        .is_empty()
        .then(|| parsed.program.comments.iter().map(|comment| comment.span).collect())
}

/// The parser tries nested brackets and type arguments more than once, so depth costs time.
fn is_deep(code: &str) -> bool {
    let (mut brackets, mut angles) = (0_usize, 0_usize);
    code.bytes().any(|byte| {
        match byte {
            b'(' | b'[' | b'{' => brackets += 1,
            b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
            b'<' => angles += 1,
            b'>' => angles = angles.saturating_sub(1),
            b';' => angles = 0,
            _ => {}
        }
        brackets.max(angles) > MAX_DEPTH
    })
}
