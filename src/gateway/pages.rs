//! What a browser gets. These routes need no token, and hold no data.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;

use super::Shared;

/// Whether `path` is for [`router`], and not for the API or an upstream.
pub(super) fn owns(path: &str) -> bool {
    matches!(path, "/" | "/favicon.ico" | "/dashboard") || path.starts_with("/dashboard/")
}

pub(super) fn router() -> Router<Arc<Shared>> {
    Router::new().route("/", get("terse is running. Its REST API is under /api.\n"))
}
