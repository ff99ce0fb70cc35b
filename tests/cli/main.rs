//! Tests of the `terse` command.
