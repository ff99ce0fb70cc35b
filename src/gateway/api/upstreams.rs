//! Named upstreams.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, State};
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::Input;
use super::{App, Reply, Routes};
use crate::gateway::refusal::Refusal;
use crate::gateway::settings::{Upstream, check_id};

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(list_upstreams)).routes(routes!(put_upstream, delete_upstream))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Upstreams {
    /// By name.
    upstreams: BTreeMap<String, Upstream>,
    /// Those whose `apiKeyEnv` is not set in this process.
    missing_keys: Vec<String>,
}

/// The named upstreams
#[utoipa::path(get, path = "/api/upstreams", responses((status = OK, body = Upstreams)))]
async fn list_upstreams(State(shared): App) -> Json<Upstreams> {
    let upstreams = shared.settings.current().stored.upstreams.clone();
    let is_unset = |variable: &String| std::env::var_os(variable).is_none_or(|value| value.is_empty());
    let missing =
        upstreams.iter().filter(|(_, upstream)| upstream.api_key_env.as_ref().is_some_and(is_unset));
    Json(Upstreams { missing_keys: missing.map(|(name, _)| name.clone()).collect(), upstreams })
}

/// Add or replace an upstream
#[utoipa::path(put, path = "/api/upstreams/{name}", params(("name" = String, Path)), request_body = Upstream,
    responses((status = OK, body = Upstream)))]
async fn put_upstream(
    State(shared): App,
    Path(name): Path<String>,
    Input(upstream): Input<Upstream>,
) -> Reply<Upstream> {
    check_id("name", &name)?;
    upstream.check()?;
    shared.settings.change(|draft| Ok(draft.stored.upstreams.insert(name.clone(), upstream.clone()))).await?;
    Ok(Json(upstream))
}

/// Remove an upstream that nothing uses
#[utoipa::path(delete, path = "/api/upstreams/{name}", params(("name" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn delete_upstream(State(shared): App, Path(name): Path<String>) -> Result<StatusCode, Refusal> {
    let missing = || Refusal::missing("upstream", &name);
    shared.settings.change(|draft| draft.stored.upstreams.remove(&name).ok_or_else(missing)).await?;
    Ok(StatusCode::NO_CONTENT)
}
