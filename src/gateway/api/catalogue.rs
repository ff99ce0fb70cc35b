//! Lists of what there is to choose from.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};
use utoipa_axum::routes;

use super::{App, Routes};
use crate::Mode;
use crate::engine::{caveman, styles};
use crate::gateway::blocking;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(engines))
        .routes(routes!(rules))
        .routes(routes!(language_packs))
        .routes(routes!(output_styles))
}

/// The engines by priority, and the modes: `{engines, modes}`
#[utoipa::path(get, path = "/api/compression/engines", responses((status = OK, body = Object)))]
async fn engines(State(shared): App) -> Json<Value> {
    Json(json!({"engines": shared.settings.resolver().registry().engines(), "modes": Mode::ALL}))
}

async fn listing(State(shared): App) -> caveman::Listing {
    blocking(move || caveman::Listing::load(&shared.options.environment)).await
}

/// Caveman's rules: `{rules, diagnostics}`
#[utoipa::path(get, path = "/api/compression/rules", responses((status = OK, body = Object)))]
async fn rules(app: App) -> Json<Value> {
    let listing = listing(app).await;
    Json(json!({"rules": listing.rules, "diagnostics": listing.diagnostics}))
}

/// Caveman's language packs: `{languages, packs, diagnostics}`
#[utoipa::path(get, path = "/api/compression/language-packs", responses((status = OK, body = Object)))]
async fn language_packs(app: App) -> Json<Value> {
    let listing = listing(app).await;
    let languages: BTreeSet<_> = listing.packs.iter().map(|pack| &pack.language).collect();
    Json(json!({"languages": languages, "packs": listing.packs, "diagnostics": listing.diagnostics}))
}

/// The output styles: `{styles}`
#[utoipa::path(get, path = "/api/compression/output-styles", responses((status = OK, body = Object)))]
async fn output_styles() -> Json<Value> {
    Json(json!({"styles": styles::catalogue()}))
}
