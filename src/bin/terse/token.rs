//! `terse token`, and where the other subcommands find the token.

use std::io::Write;
use std::process::ExitCode;

use tower_terse::engine::Environment;
use tower_terse::gateway::management_token;

/// `$TERSE_TOKEN`, which replicas share, or else the data folder's.
pub(crate) fn find() -> anyhow::Result<String> {
    match std::env::var("TERSE_TOKEN").ok().filter(|token| !token.trim().is_empty()) {
        Some(token) => Ok(token.trim().to_owned()),
        None => Ok(management_token(&Environment::from_process())?),
    }
}

pub(crate) fn run() -> anyhow::Result<ExitCode> {
    writeln!(std::io::stdout(), "{}", find()?)?;
    Ok(ExitCode::SUCCESS)
}
