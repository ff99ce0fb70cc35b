//! Tells the lines that are one of many alike from the odd ones.

use hashbrown::HashMap;

/// Fewer lines of one shape than this are not a crowd.
const CROWD: usize = 5;
/// So many lines are compared with each other, and so many words of each. That bounds the tables.
const MAX_LINES: usize = 8192;
const MAX_COLUMNS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    /// Says what many other lines say, with other numbers or a name or two.
    Alike,
    /// Has the shape of many, but a rare word where they agree, such as status 500 among 200s.
    Outlier,
    /// Has few or none like it.
    Unlike,
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}

pub(super) fn of(lines: &[&str]) -> Vec<Likeness> {
    // Even stretches, so that the last is not too short to hold a crowd.
    let stretches = lines.len().div_ceil(MAX_LINES).max(1);
    lines.chunks(lines.len().div_ceil(stretches).max(1)).flat_map(among).collect()
}

/// Lines have one shape when they agree in their number of words and their first word without a digit.
fn among(lines: &[&str]) -> Vec<Likeness> {
    let mut shapes: HashMap<(usize, Option<&str>), usize> = HashMap::new();
    let mut sizes: Vec<usize> = Vec::new();
    let shape_of: Vec<usize> = (lines.iter().map(|line| line.split_ascii_whitespace()))
        .map(|mut words| {
            let key = (words.clone().count(), words.find(|word| !has_digit(word)));
            let shape = *shapes.entry(key).or_insert(sizes.len());
            sizes.resize(sizes.len().max(shape + 1), 0);
            sizes[shape] += 1;
            shape
        })
        .collect();
    let cells = |at: usize| {
        let shape = shape_of[at];
        let words =
            lines[at].split_ascii_whitespace().take(if sizes[shape] < CROWD { 0 } else { MAX_COLUMNS });
        words.enumerate().map(move |(column, word)| (shape, column, word))
    };
    let mut counts: HashMap<(usize, usize, &str), usize> = HashMap::new();
    let mut variety: HashMap<(usize, usize), usize> = HashMap::new();
    for cell @ (shape, column, _) in (0..lines.len()).flat_map(cells) {
        let count = counts.entry(cell).or_default();
        *variety.entry((shape, column)).or_default() += usize::from(*count == 0);
        *count += 1;
    }
    let judge = |at: usize| {
        let size = sizes[shape_of[at]];
        let mut own_words = 0;
        for cell @ (shape, column, word) in cells(at).filter(|cell| counts[cell] <= (size / 50).max(2)) {
            if variety[&(shape, column)] <= (size / 5).clamp(2, 8) {
                return Likeness::Outlier;
            }
            own_words += usize::from(!has_digit(word) && counts[&cell] <= 2);
        }
        if size < CROWD || own_words > 1 { Likeness::Unlike } else { Likeness::Alike }
    };
    (0..lines.len()).map(judge).collect()
}

/// Equal for lines that differ only in numbers, times, versions and hexadecimal ids.
pub(super) fn outline(line: &str) -> String {
    let mut outline = String::with_capacity(line.len());
    for piece in line.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        if word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) || word.starts_with("0x") {
            outline.push_str(&piece[word.len()..]);
        } else {
            outline.extend(piece.chars().filter(|c| !c.is_ascii_digit() && !c.is_whitespace()));
        }
    }
    outline
}
