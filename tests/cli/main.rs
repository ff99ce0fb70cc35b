//! Tests of the `terse` command.
mod replay;
