//! Tests of the `terse` command.
mod eval;
mod replay;
