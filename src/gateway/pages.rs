//! The dashboard's files. They need no token, and hold no data.

use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use http::{StatusCode, header};
use include_dir::{Dir, include_dir};

use super::Shared;
use super::refusal::Refusal;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/gateway/dashboard");

/// Only the gateway's own files run, and with Trusted Types no string can become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Whether `path` is for [`router`], and not for the API or an upstream.
pub(super) fn owns(path: &str) -> bool {
    matches!(path, "/" | "/favicon.ico" | "/dashboard") || path.starts_with("/dashboard/")
}

/// The redirects are relative, so they also work under a reverse proxy's path prefix.
pub(super) fn router() -> Router<Arc<Shared>> {
    Router::new()
        .route("/", get(Redirect::temporary("dashboard/")))
        .route("/dashboard", get(Redirect::temporary("dashboard/")))
        .route("/favicon.ico", get(Redirect::temporary("dashboard/icon.svg")))
        .route("/dashboard/", get(async || file("index.html")))
        .route("/dashboard/{*path}", get(async |Path(path): Path<String>| file(&path)))
}

fn file(path: &str) -> Result<Response, Refusal> {
    let missing = || Refusal::new(StatusCode::NOT_FOUND, "no such file; the dashboard is at /dashboard/");
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => return Err(missing()),
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    Ok((headers, FILES.get_file(path).ok_or_else(missing)?.contents()).into_response())
}
