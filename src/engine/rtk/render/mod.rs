//! Renderers: shorter forms of diffs, green test runs, Terraform plans and JSON tables.

mod diff;
mod summary;
mod table;

pub(super) use diff::git_diff;
pub(super) use summary::{green_run, terraform_plan};
pub(super) use table::structured_table;
