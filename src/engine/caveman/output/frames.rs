//! Stack frames in libraries and runtimes, which are not the reader's code to fix.

use hashbrown::HashSet;

use super::names::paths;

const LIBRARY_PLACES: [&str; 11] = [
    "node_modules",
    "node:",
    "site-packages",
    "dist-packages",
    "/lib/python",
    "<frozen ",
    "/rustc/",
    "/.cargo/registry/",
    "/gems/",
    "/pkg/mod/",
    "/go/src/runtime/",
];
const LIBRARY_PACKAGES: [&str; 12] = [
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "kotlin.",
    "scala.",
    "org.junit.",
    "org.gradle.",
    "org.apache.",
    "org.springframework.",
    "System.",
    "Microsoft.",
];

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// How many lines the frame at the start of `lines` takes, and the one that names its place.
fn frame<'a>(lines: &[&'a str]) -> Option<(usize, &'a str)> {
    let (first, next) = (lines[0], lines.get(1).copied().unwrap_or(""));
    let entry = first.trim_start();
    let is_indented = entry.len() < first.len();
    if is_indented && entry.starts_with("File \"") {
        // Python follows a frame with its source and a line of carets.
        let source = lines[1..].iter().take(8).take_while(|line| indent(line) > indent(first) + 1);
        Some((1 + source.count(), entry))
    } else if is_indented && let Some(place) = entry.strip_prefix("at ").or(entry.strip_prefix("from ")) {
        Some((1, place))
    } else {
        // Rust and Go name the function on one line and its file on the next.
        let is_rust = entry.split_once(": ").is_some_and(|(number, _)| number.parse::<u16>().is_ok())
            && next.trim_start().starts_with("at ");
        (is_rust || next.starts_with("\t/") && first.trim_end().ends_with(')')).then_some((2, next))
    }
}

/// The inner frames of each run of library frames. Its ends show the call and where it failed.
pub(super) fn library(lines: &[&str]) -> Vec<bool> {
    let mut found = vec![false; lines.len()];
    let mut library_names = HashSet::new();
    // The frame before, if it is a library's, and whether the one before that was too.
    let mut before: Option<(std::ops::Range<usize>, bool)> = None;
    let mut at = 0;
    while at < lines.len() {
        let frame = frame(&lines[at..]);
        let span = at..at + frame.map_or(1, |(length, _)| length);
        at = span.end;
        let place = frame.map(|(_, place)| place).filter(|place| {
            LIBRARY_PLACES.iter().any(|part| place.contains(part))
                || LIBRARY_PACKAGES.iter().any(|package| place.starts_with(package))
                || paths(place).any(|(folder, name)| folder == "…" && library_names.contains(name))
        });
        library_names.extend(place.into_iter().flat_map(paths).map(|(_, name)| name));
        if let (Some(_), Some((inner, true))) = (place, &before) {
            found[inner.clone()].fill(true);
        }
        before = place.map(|_| (span, before.is_some()));
    }
    found
}
