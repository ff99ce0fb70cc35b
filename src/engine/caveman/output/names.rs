//! The `safe` engine writes a repeated path as `…/name`, so the line that spells it out must stay.

use hashbrown::HashSet;

/// Each path in a line, as its folder and its name.
pub(super) fn paths(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = line.split(|c: char| c.is_whitespace() || "()[]<>\"'`:,;=".contains(c));
    words.filter_map(|word| word.trim_end_matches('.').rsplit_once('/'))
}

/// The names that a text abbreviates.
pub(super) struct Names<'a>(HashSet<&'a str>);

impl<'a> Names<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let abbreviated =
            paths(if text.contains("…/") { text } else { "" }).filter(|(folder, _)| *folder == "…");
        Self(abbreviated.map(|(_, name)| name).collect())
    }

    pub(super) fn spells_out(&self, line: &str) -> bool {
        !self.0.is_empty() && paths(line).any(|(folder, name)| folder != "…" && self.0.contains(name))
    }

    /// Takes back each dropped line that a kept line's abbreviation depends on.
    pub(super) fn keep_spellings(&self, lines: &[&str], dropped: &mut [bool]) {
        if self.0.is_empty() {
            return;
        }
        // From the end, since a line that is taken back may depend on an earlier one in turn.
        let mut needed = HashSet::new();
        for (line, dropped) in lines.iter().zip(dropped).rev() {
            *dropped &= !paths(line).any(|(folder, name)| folder != "…" && needed.contains(name));
            needed
                .extend(paths(line).filter(|(folder, _)| !*dropped && *folder == "…").map(|(_, name)| name));
        }
    }
}
