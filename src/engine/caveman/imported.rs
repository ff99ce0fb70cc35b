//! Users' rule packs, in OmniRoute's format: `compression/rules/<language>/<category>.json`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::rule::{Category, Context, RuleInfo};
use crate::engine::{Environment, Level};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Why a user's pack was skipped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{}: {message}", path.display())]
#[non_exhaustive]
pub struct PackDiagnostic {
    /// The file or folder.
    pub path: PathBuf,
    /// The place in it, and the cause.
    pub message: String,
}

#[derive(Deserialize)]
struct File {
    rules: Vec<Source>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Source {
    name: String,
    pattern: String,
    flags: Option<String>,
    replacement: Option<String>,
    #[serde(default)]
    replacement_map: BTreeMap<String, String>,
    #[serde(default)]
    context: Context,
    #[serde(default)]
    category: Category,
    min_intensity: Option<Level>,
    #[serde(default)]
    description: String,
}

#[derive(Debug)]
pub(super) struct RegexRule {
    pub(super) info: RuleInfo,
    pattern: Pattern,
    global: bool,
    replacement: Option<String>,
    replacement_map: BTreeMap<String, String>,
}

fn map_key(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

impl RegexRule {
    fn compile(source: Source, language: &str) -> Result<Self, String> {
        if source.replacement.is_none() && source.replacement_map.is_empty() {
            return Err("it needs `replacement` or `replacementMap`".into());
        }
        let flags = source.flags.as_deref().unwrap_or("gi");
        Ok(Self {
            pattern: Pattern::new(&source.pattern, flags)?,
            global: flags.contains('g'),
            replacement: source.replacement,
            replacement_map: source
                .replacement_map
                .into_iter()
                .map(|(key, to)| (map_key(&key), to))
                .collect(),
            info: RuleInfo {
                name: source.name,
                language: language.into(),
                category: source.category,
                context: source.context,
                min_intensity: source.min_intensity.unwrap_or(Level::Lite),
                description: source.description,
                built_in: false,
            },
        })
    }

    /// Each match, with what replaces it.
    pub(super) fn replacements(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let replace = |found: fancy_regex::Captures<'_, str>| {
            let whole = found.get(0).filter(|whole| !whole.range().is_empty())?;
            let template =
                self.replacement_map.get(&map_key(whole.as_str())).or(self.replacement.as_ref())?;
            Some((whole.range(), Pattern::expand(template, &found)))
        };
        self.pattern
            .captures(text)
            .take(if self.global { usize::MAX } else { 1 })
            .filter_map(replace)
            .collect()
    }
}

#[derive(Debug, Default)]
pub(super) struct Loaded {
    pub(super) rules: Vec<RegexRule>,
    pub(super) diagnostics: Vec<PackDiagnostic>,
}

/// One language's folder, which is read when a text in that language first comes.
#[derive(Debug)]
pub(super) struct Folder {
    pub(super) language: String,
    path: PathBuf,
    loaded: OnceLock<Loaded>,
}

fn sorted_entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.to_string_lossy().starts_with(['.', '_'])));
    paths.sort();
    Ok(paths)
}

impl Folder {
    pub(super) fn all(environment: &Environment) -> Result<Vec<Self>, PackDiagnostic> {
        let root = environment.data_dir.as_ref().map(|data| data.join("compression/rules"));
        let Some(root) = root.filter(|root| root.exists()) else { return Ok(Vec::new()) };
        let paths = sorted_entries(&root).map_err(|error| skipped(root, error.to_string()))?;
        let folder = |path: PathBuf| {
            Some(Self { language: path.file_name()?.to_str()?.into(), path, loaded: OnceLock::new() })
        };
        Ok(paths.into_iter().filter(|path| path.is_dir()).filter_map(folder).collect())
    }

    pub(super) fn load(&self) -> &Loaded {
        self.loaded.get_or_init(|| {
            let mut loaded = Loaded::default();
            let files = sorted_entries(&self.path).unwrap_or_else(|error| {
                loaded.diagnostics.push(skipped(self.path.clone(), error.to_string()));
                Vec::new()
            });
            for file in files.into_iter().filter(|file| file.extension().is_some_and(|end| end == "json")) {
                match self.read(&file) {
                    Ok(rules) => loaded.rules.extend(rules),
                    Err(cause) => loaded.diagnostics.push(skipped(file, cause.to_string())),
                }
            }
            loaded
        })
    }

    fn read(&self, file: &Path) -> Result<Vec<RegexRule>, Box<dyn std::error::Error>> {
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err("it is larger than the limit of 1 MiB".into());
        }
        let text = std::fs::read_to_string(file)?;
        let mut json = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
        let File { rules } = serde_path_to_error::deserialize(&mut json)?;
        json.end()?;
        let compile = |(at, source): (usize, Source)| {
            let place = format!("rules[{at}] (`{}`)", source.name);
            RegexRule::compile(source, &self.language).map_err(|cause| format!("{place}: {cause}").into())
        };
        rules.into_iter().enumerate().map(compile).collect()
    }
}

fn skipped(path: PathBuf, message: String) -> PackDiagnostic {
    let diagnostic = PackDiagnostic { path, message };
    tracing::warn!("skipped a rule pack: {diagnostic}");
    diagnostic
}
