//! `terse completions`.

use std::io::{self, Write};
use std::process::ExitCode;

pub(crate) fn run(shell: clap_complete::Shell, mut command: clap::Command) -> anyhow::Result<ExitCode> {
    // `generate` panics if a write fails, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "terse", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
