//! Tests of the `terse` command.
mod completions;
mod compress;
#[cfg(unix)]
mod doctor;
mod eval;
mod filters;
mod gateway;
#[cfg(unix)]
mod home;
#[cfg(unix)]
mod manual;
mod mcp;
mod replay;
mod stats;
#[cfg(unix)]
mod wrap;
