//! What is known of models, by name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

/// What the settings say of the models that match a pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ModelInfo {
    /// The context window in tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_window: Option<usize>,
    /// `false` lets `lite` replace images with a note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vision: Option<bool>,
    /// Whether thinking signatures bind the conversation before them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binds_prefix: Option<bool>,
}

/// The first entry that is part of a model's name counts. Where a family's windows differ, this
/// is the largest: a window taken too small would cut history that fits.
const WINDOWS: &[(&str, usize)] = &[
    ("claude-3", 200_000),
    ("claude-haiku-4", 200_000),
    ("claude-opus-4-1", 200_000),
    ("claude-opus-4-5", 200_000),
    ("claude-opus-4-2025", 200_000),
    ("claude", 1_000_000),
    ("gemini", 1_048_576),
    ("gpt-4o", 128_000),
    ("gpt-4-turbo", 128_000),
    ("gpt-4-1", 1_047_576),
    ("gpt-5-4", 1_050_000),
    ("gpt-5-5", 1_050_000),
    ("gpt-5-6", 1_050_000),
    ("gpt-5", 400_000),
    ("gpt-oss", 131_072),
];

/// Whether any of the `*` patterns matches, in any letter case.
pub(crate) fn matches_any(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(text))
}

/// The longest pattern that matches and sets the field wins.
fn setting<T>(
    models: &BTreeMap<String, ModelInfo>,
    model: &str,
    field: impl Fn(&ModelInfo) -> Option<T>,
) -> Option<T> {
    let matching = models.iter().filter(|(pattern, _)| matches_any(std::slice::from_ref(pattern), model));
    matching
        .filter_map(|(pattern, info)| Some((pattern.len(), field(info)?)))
        .max_by_key(|(length, _)| *length)
        .map(|(_, value)| value)
}

fn normalised(model: &str) -> String {
    model.to_ascii_lowercase().replace(['.', '_', ' ', '@'], "-")
}

pub(crate) fn context_window(models: &BTreeMap<String, ModelInfo>, model: &str) -> Option<usize> {
    let name = normalised(model);
    setting(models, model, |info| info.context_window)
        .or_else(|| WINDOWS.iter().find(|(part, _)| name.contains(part)).map(|(_, window)| *window))
}

pub(crate) fn has_vision(models: &BTreeMap<String, ModelInfo>, model: &str) -> bool {
    setting(models, model, |info| info.vision).unwrap_or(true)
}

/// Whether rewriting history would invalidate the model's thinking. A Claude model binds unless it
/// is known not to; so does one whose name says nothing, in a format that Claude speaks.
pub(crate) fn binds_prefix(models: &BTreeMap<String, ModelInfo>, model: &str, claude_format: bool) -> bool {
    setting(models, model, |info| info.binds_prefix).unwrap_or_else(|| {
        let name = normalised(model);
        let family =
            ["opus", "sonnet", "haiku", "fable", "mythos"].into_iter().find(|family| name.contains(family));
        let Some(start) = name.find("claude").or_else(|| name.find(family?)) else {
            return claude_format && (name.is_empty() || name.starts_with("arn"));
        };
        // Longer numbers are dates.
        let mut numbers = name[start..]
            .split(['-', '[', ':'])
            .skip_while(|part| part.parse::<u32>().is_err())
            .map_while(|part| part.parse::<u32>().ok().filter(|&number| number < 100));
        let version = numbers.next().map(|major| (major, numbers.next().unwrap_or(0)));
        let first_bound = if matches!(family, Some("opus" | "sonnet" | "haiku")) { (5, 5) } else { (5, 1) };
        version.is_none_or(|version| version >= first_bound || family.is_none() && version.0 > 3)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_and_new_claude_models_bind() {
        let binds = |model| binds_prefix(&BTreeMap::new(), model, true);
        for model in [
            "claude-fable-5-1",
            "anthropic/claude-opus-5.5",
            "claude-mythos-5-2-20261101",
            "claude-sonnet-6",
            "claude-saga-4",
            "claude-opus-latest",
            "opus",
            "",
        ] {
            assert!(binds(model), "{model}");
        }
        for model in [
            "claude-3-5-sonnet-20241022",
            "us.anthropic.claude-opus-4-20250514-v1:0",
            "claude-sonnet-5",
            "claude-fable-5",
            "claude-opus-4.8[1m]",
            "kimi-k2",
        ] {
            assert!(!binds(model), "{model}");
        }
    }

    #[test]
    fn settings_extend_the_window_table() {
        let window = |tokens| ModelInfo { context_window: Some(tokens), ..ModelInfo::default() };
        let models =
            BTreeMap::from([("local*".to_owned(), window(8_000)), ("local-big*".to_owned(), window(64_000))]);
        assert_eq!(
            ["Local-big-1", "local-1", "openai/gpt-4.1", "other"].map(|model| context_window(&models, model)),
            [Some(64_000), Some(8_000), Some(1_047_576), None]
        );
    }
}
