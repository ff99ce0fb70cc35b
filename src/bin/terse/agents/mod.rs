//! For each agent: where it sends its requests, and how to point it elsewhere for one run.

mod aider;
mod claude;
mod codex;
mod gemini;
mod lookup;
mod opencode;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use tower_terse::gateway::BaseUrl;

use self::lookup::Found;

const ANTHROPIC: &str = "https://api.anthropic.com";
const OPENAI: &str = "https://api.openai.com/v1";

pub(crate) struct Agent {
    pub(crate) name: &'static str,
    pub(crate) routes: fn(&Launch) -> anyhow::Result<Vec<Route>>,
}

pub(crate) static AGENTS: [Agent; 5] = [
    Agent { name: "claude", routes: claude::routes },
    Agent { name: "codex", routes: codex::routes },
    Agent { name: "gemini", routes: gemini::routes },
    Agent { name: "opencode", routes: opencode::routes },
    Agent { name: "aider", routes: aider::routes },
];

impl Agent {
    pub(crate) fn named(name: &str) -> anyhow::Result<&'static Self> {
        let known = || AGENTS.each_ref().map(|agent| agent.name).join(", ");
        let found = AGENTS.iter().find(|agent| agent.name == name);
        found.with_context(|| format!("unknown agent `{name}`; expected one of {}", known()))
    }

    pub(crate) fn program(&self) -> Option<PathBuf> {
        which::which(self.name).ok()
    }
}

/// How an agent will be run.
pub(crate) struct Launch {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<OsString>,
    pub(crate) variables: BTreeMap<&'static str, String>,
}

impl Launch {
    pub(crate) fn new(program: PathBuf, arguments: Vec<OsString>) -> Self {
        Self { program, arguments, variables: BTreeMap::new() }
    }

    fn set(&mut self, variable: &'static str, value: &str) {
        self.variables.insert(variable, value.to_owned());
    }

    fn insert(&mut self, at: usize, option: &str, value: &str) {
        self.arguments.splice(at..at, [option.into(), value.into()]);
    }
}

/// Makes the agent use the given base URL.
type Redirect = Box<dyn FnOnce(&mut Launch, &str)>;

/// One base URL that an agent uses.
pub(crate) struct Route {
    pub(crate) upstream: BaseUrl,
    /// The variable, file or option that sets it.
    pub(crate) source: String,
    pub(crate) redirect: Redirect,
}

impl Route {
    fn new(
        found: Option<Found>,
        usual: &str,
        redirect: impl FnOnce(&mut Launch, &str) + 'static,
    ) -> anyhow::Result<Self> {
        let Found { value, source } =
            found.unwrap_or(Found { value: usual.into(), source: "default".into() });
        let upstream = value.parse().map_err(|cause| anyhow!("{source}: {cause}"))?;
        Ok(Self { upstream, source, redirect: Box::new(redirect) })
    }

    /// Whether the agent is set to use `gateway` already, as when one wrapped agent starts another.
    pub(crate) fn leads_to(&self, gateway: &BaseUrl) -> bool {
        let spelt = |url: &BaseUrl| format!("{url}/").replacen("//localhost:", "//127.0.0.1:", 1);
        spelt(&self.upstream).starts_with(&spelt(gateway))
    }
}
