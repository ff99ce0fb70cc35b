//! The engines there are, and how a pipeline's steps become a stack of them.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::aging::{self, Aging};
use super::{Engine, Intensity, Resources, caveman, lite, rtk, safe};

/// The sections of the settings that engines read.
#[derive(Clone, Copy)]
pub(crate) struct Sections<'a> {
    pub(crate) rtk: &'a rtk::RtkConfig,
    pub(crate) caveman: &'a caveman::CavemanConfig,
    pub(crate) languages: &'a caveman::LanguageConfig,
    pub(crate) aggressive: &'a aging::AggressiveConfig,
    pub(crate) ultra: &'a aging::UltraConfig,
    pub(crate) ultra_engine: aging::UltraEngine,
}

/// What an engine is built from.
pub(crate) struct Setup<'a> {
    pub(crate) config: Sections<'a>,
    pub(crate) resources: &'a Resources,
    pub(crate) intensity: Option<Intensity>,
    /// The step's `config`, over the engine's entry in `engines`.
    pub(crate) options: &'a Map<String, Value>,
    /// The language packs that the plan's combo limits Caveman to; empty for no limit.
    pub(crate) language_packs: &'a [String],
    /// Whether the model can see images.
    pub(crate) vision: bool,
}

impl Setup<'_> {
    pub(super) fn takes_no_options(&self) -> Result<(), String> {
        self.options
            .keys()
            .next()
            .map_or(Ok(()), |key| Err(format!("unknown field `{key}`: this engine has no options")))
    }
}

/// An engine with what its step says.
pub(crate) struct Stage {
    pub(crate) engine: Arc<dyn Engine>,
    pub(crate) intensity: Option<Intensity>,
    pub(crate) options: Map<String, Value>,
}

/// A pipeline, ready to run: engines on each block, then aging, and references last.
#[derive(Default)]
pub(crate) struct Stack {
    pub(crate) stages: Vec<Stage>,
    pub(crate) aging: Option<Aging>,
    pub(crate) references: bool,
    /// An engine so far drops the noise that the built-in filters know.
    pub(super) drops_noise: bool,
    pub(crate) compares_images: bool,
    /// For the stats: users' files that an engine passed over.
    pub(crate) warnings: Vec<String>,
}

impl Stack {
    pub(super) fn push(&mut self, engine: impl Engine) {
        self.stages.push(Stage { engine: Arc::new(engine), intensity: None, options: Map::new() });
    }
}

/// An engine as listings show it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct EngineInfo {
    /// The name that settings, headers and stats use.
    pub id: String,
    /// Lower goes first.
    pub stack_priority: i32,
    /// What it does.
    pub description: String,
}

/// Adds an engine to a stack, or says what is wrong with its options.
type Install = fn(&Setup<'_>, &mut Stack) -> Result<(), String>;

const BUILT_IN: &[(&str, i32, &str, Install)] = &[
    (
        "session-dedup",
        3,
        "Replaces lines that the conversation already holds with a reference.",
        |_, stack| {
            stack.references = true;
            Ok(())
        },
    ),
    ("lite", 5, "Tidies whitespace, and removes repeated messages and images.", lite::install),
    ("rtk", 10, "Filters command output by what is known of the command.", rtk::install),
    ("safe", 15, "Reformats tool output, drops known noise and refers to repeated lines.", safe::install),
    ("caveman", 20, "Shortens prose by rule, and drops noise from command output.", caveman::install),
    ("thin", 22, "Thins out line numbers, hashes, diff headers and repeated messages.", super::thin::install),
    ("read-lifecycle", 25, "Ages results that a later read or run has superseded.", aging::install_spent),
    ("balanced", 28, "Ages old history but for the text of files and diffs.", aging::install_balanced),
    ("aggressive", 30, "Ages old history in rare steps, paced by cost.", aging::install_aggressive),
    ("ultra", 40, "Ages history hard, prunes old turns and thins prose.", aging::install_ultra),
];

/// The built-in engines, and any that you add.
#[derive(Clone, Default)]
pub struct Registry {
    custom: Vec<Arc<dyn Engine>>,
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.engines().iter().map(|engine| &engine.id)).finish()
    }
}

impl Registry {
    /// The built-in engines.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an engine. It replaces one with the same id.
    #[must_use]
    pub fn with(mut self, engine: impl Engine) -> Self {
        self.custom.retain(|other| other.id() != engine.id());
        self.custom.push(Arc::new(engine));
        self
    }

    /// Every engine, by priority.
    pub fn engines(&self) -> Vec<EngineInfo> {
        let built_in = BUILT_IN
            .iter()
            .filter(|(id, ..)| self.custom(id).is_none())
            .map(|&(id, priority, description, _)| (id, priority, description));
        let custom =
            self.custom.iter().map(|engine| (engine.id(), engine.priority(), "Added by the application."));
        let mut engines: Vec<_> = built_in
            .chain(custom)
            .map(|(id, stack_priority, description)| EngineInfo {
                id: id.into(),
                stack_priority,
                description: description.into(),
            })
            .collect();
        engines.sort_by_key(|engine| engine.stack_priority);
        engines
    }

    fn custom(&self, id: &str) -> Option<&Arc<dyn Engine>> {
        self.custom.iter().find(|engine| engine.id() == id)
    }

    pub(crate) fn priority(&self, id: &str) -> Option<i32> {
        self.custom(id)
            .map(|engine| engine.priority())
            .or_else(|| BUILT_IN.iter().find(|entry| entry.0 == id).map(|entry| entry.1))
    }

    pub(crate) fn install(&self, id: &str, setup: &Setup<'_>, stack: &mut Stack) -> Result<(), String> {
        if let Some(engine) = self.custom(id) {
            stack.stages.push(Stage {
                engine: engine.clone(),
                intensity: setup.intensity,
                options: setup.options.clone(),
            });
            return Ok(());
        }
        let known = || self.engines().into_iter().map(|engine| engine.id).collect::<Vec<_>>().join(", ");
        let (.., install) = BUILT_IN
            .iter()
            .find(|entry| entry.0 == id)
            .ok_or_else(|| format!("unknown engine `{id}`, expected one of {}", known()))?;
        install(setup, stack)
    }
}

/// `base` with the keys of `options` set.
pub(crate) fn overlay<T: Clone + Serialize + DeserializeOwned>(
    base: &T,
    options: &Map<String, Value>,
) -> Result<T, String> {
    if options.is_empty() {
        return Ok(base.clone());
    }
    let mut merged = serde_json::to_value(base).map_err(|error| error.to_string())?;
    options.iter().for_each(|(key, value)| merged[key] = value.clone());
    serde_path_to_error::deserialize(merged).map_err(|error| error.to_string())
}
