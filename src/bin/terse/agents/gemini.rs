//! Gemini CLI. It has a variable for each way to sign in, and the environment outranks `.env` files.

use std::path::PathBuf;

use super::lookup;
use super::{Launch, Route};

/// Vertex's usual address depends on the region, so only one that is set is followed.
const VARIABLES: [(&str, Option<&str>); 3] = [
    ("GOOGLE_GEMINI_BASE_URL", Some("https://generativelanguage.googleapis.com")),
    ("CODE_ASSIST_ENDPOINT", Some("https://cloudcode-pa.googleapis.com")),
    ("GOOGLE_VERTEX_BASE_URL", None),
];

pub(super) fn routes(_: &Launch) -> anyhow::Result<Vec<Route>> {
    let files = |folder: PathBuf| [folder.join(".gemini/.env"), folder.join(".env")];
    let home = lookup::folder("GEMINI_CLI_HOME", "");
    let user = files(home.clone());
    let project: Vec<_> = lookup::project_folders()?.into_iter().flat_map(files).collect();
    let all = [&project[..], &user].concat();
    let anywhere = |name: &str| anyhow::Ok(lookup::variable(name).or(lookup::in_lines(&all, name)?));
    let is_on = |name: &str| anyhow::Ok(anywhere(name)?.is_some_and(|found| found.value == "true"));
    // With a base URL and no chosen way to sign in, Gemini CLI infers one that it then refuses.
    let relies_on_key = anywhere("GEMINI_API_KEY")?.is_some()
        && !(is_on("GOOGLE_GENAI_USE_GCA")? || is_on("GOOGLE_GENAI_USE_VERTEXAI")?)
        && !lookup::text(&home.join(".gemini/settings.json"))?.contains("\"selectedType\"");
    let mut routes = Vec::new();
    for (name, usual) in VARIABLES {
        let found = match lookup::variable(name) {
            None => {
                lookup::confirmed(lookup::in_lines(&project, name)?, name)?.or(lookup::in_lines(&user, name)?)
            }
            own => own,
        };
        if found.is_some() || usual.is_some() {
            routes.push(Route::new(found, usual.unwrap_or_default(), move |launch, url| {
                launch.set(name, url);
                if relies_on_key {
                    launch.set("GEMINI_CLI_AUTH_OVERRIDE", "gemini-api-key");
                }
            })?);
        }
    }
    Ok(routes)
}
