//! The `--config` and `--mode` options that several subcommands share.

use std::path::PathBuf;
use std::sync::Arc;

use tower_terse::engine::rtk::Retention;
use tower_terse::{Config, Mode, PlanResolver};

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct SettingsArgs {
    /// off, safe (the default), lite, standard, rtk, stacked, aggressive or ultra
    #[arg(long)]
    pub(crate) mode: Option<Mode>,
    /// A JSON file of settings; OmniRoute's loads as it is
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
}

impl SettingsArgs {
    /// Reads and checks the settings, and says on standard error what was passed over.
    pub(crate) fn load(&self) -> anyhow::Result<Config> {
        let mut config = Config::default();
        if let Some(file) = &self.config {
            let loaded = Config::from_file(file)?;
            if !loaded.ignored.is_empty() {
                eprintln!("terse: {}: not supported, ignored: {}", file.display(), loaded.ignored.join(", "));
            }
            config = loaded.config;
            PlanResolver::new(Config::default())
                .check(&config)
                .map_err(|error| anyhow::anyhow!("{}: {error}", file.display()))?;
        }
        Ok(match self.mode {
            Some(mode) => config.with_mode(mode),
            None => config,
        })
    }

    /// The settings to compare: those of `--mode`, or else those of `--config` and then each mode.
    pub(crate) fn candidates(&self) -> anyhow::Result<Vec<(&'static str, Arc<PlanResolver>)>> {
        let mut config = self.load()?;
        // A trial stores no one's tool output.
        config.rtk_config.raw_output_retention = Retention::Never;
        let as_configured = self.config.is_some() && self.mode.is_none();
        let modes = Mode::ALL
            .into_iter()
            .filter(|mode| self.mode.map_or(*mode != Mode::Off, |chosen| chosen == *mode));
        let all = (as_configured.then(|| ("config", config.clone())).into_iter())
            .chain(modes.map(|mode| (mode.as_str(), config.clone().with_mode(mode))));
        Ok(all.map(|(name, config)| (name, Arc::new(PlanResolver::new(config)))).collect())
    }
}
