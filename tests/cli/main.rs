//! Tests of the `terse` command.
mod compress;
#[cfg(unix)]
mod doctor;
mod eval;
mod filters;
mod gateway;
mod mcp;
mod replay;
#[cfg(unix)]
mod wrap;
