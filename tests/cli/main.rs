//! Tests of the `terse` command.
mod eval;
mod filters;
mod gateway;
mod replay;
