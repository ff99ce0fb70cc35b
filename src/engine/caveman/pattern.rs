//! Users' JavaScript regexes.

use fancy_regex::{Captures, Regex};

#[derive(Debug)]
pub(super) struct Pattern(Regex);

impl Pattern {
    pub(super) fn new(source: &str, flags: &str) -> Result<Self, String> {
        if let Some(unknown) = flags.chars().find(|flag| !"gimsu".contains(*flag)) {
            return Err(format!("unknown flag `{unknown}`"));
        }
        let inline: String = flags.chars().filter(|flag| "ims".contains(*flag)).collect();
        let source = if inline.is_empty() { source.into() } else { format!("(?{inline}){source}") };
        Regex::new(&source).map(Self).map_err(|error| error.to_string())
    }

    /// The matches, up to where the backtrack limit is reached.
    pub(super) fn captures<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Captures<'a, str>> {
        self.0.captures_iter(text).map_while(Result::ok)
    }

    pub(super) fn expand(template: &str, found: &Captures<'_, str>) -> String {
        let mut text = String::new();
        found.expand(template, &mut text);
        text
    }
}
