//! What engines take from outside the settings.

use std::path::PathBuf;

/// Where users' own filters and rule packs are looked for. The default looks nowhere.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Environment {
    /// The project, whose `.rtk` folder may hold filters.
    pub project_dir: Option<PathBuf>,
    /// The user's data folder.
    pub data_dir: Option<PathBuf>,
}

impl Environment {
    /// The working directory, and as data folder `$TERSE_DATA_DIR`, else `$DATA_DIR` as OmniRoute
    /// reads it, else `~/.terse`.
    pub fn from_process() -> Self {
        let named = ["TERSE_DATA_DIR", "DATA_DIR"]
            .into_iter()
            .find_map(|name| std::env::var_os(name).filter(|value| !value.is_empty()));
        Self {
            project_dir: std::env::current_dir().ok(),
            data_dir: named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".terse"))),
        }
    }
}

/// What engines load once for each version of the settings.
#[derive(Debug, Default)]
pub(crate) struct Resources {
    pub(crate) environment: Environment,
    pub(super) caveman: super::caveman::Cache,
}

impl Resources {
    pub(crate) fn new(environment: Environment) -> Self {
        Self { environment, ..Self::default() }
    }
}
