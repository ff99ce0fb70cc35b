//! The management token and the scoped API keys.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use http::{HeaderMap, StatusCode, header};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::refusal::Refusal;
use super::{Shared, StartError, random_hex};
use crate::engine::Environment;

/// Starts every secret that the gateway makes, so that a mistyped one is still never passed on.
pub(super) const SECRET_PREFIX: &str = "terse_";
/// Carries a gateway key beside the client's own credential.
pub(super) const KEY_HEADER: &str = "x-terse-key";

/// What a key may do. `admin` includes all the others, and `write` includes `read`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Scope {
    Proxy,
    Read,
    Write,
    Admin,
}

impl Scope {
    fn includes(self, other: Self) -> bool {
        self == other || self == Self::Admin || (self, other) == (Self::Write, Self::Read)
    }
}

/// An API key, without its secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Key {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) scopes: Vec<Scope>,
    /// Milliseconds since 1970.
    pub(super) created_at: i64,
}

pub(super) fn new_secret() -> String {
    format!("{SECRET_PREFIX}{}", random_hex(48))
}

/// Secrets are long and random, so a fast hash is enough.
pub(super) fn fingerprint(secret: &str) -> String {
    blake3::hash(secret.as_bytes()).to_string()
}

/// A header's value without the `Bearer` before it.
pub(super) fn without_scheme(value: &str) -> &str {
    match value.split_once(' ') {
        Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => secret.trim(),
        _ => value.trim(),
    }
}

impl Shared {
    /// Whether `secret` is meant for this gateway, valid or not.
    pub(super) fn is_own_secret(&self, secret: &str) -> bool {
        secret.starts_with(SECRET_PREFIX) || blake3::hash(secret.as_bytes()) == self.token
    }

    pub(super) fn authorize(&self, secret: Option<&str>, needed: Scope) -> Result<(), Refusal> {
        let unknown = |message| Refusal::new(StatusCode::UNAUTHORIZED, message);
        let secret = secret.ok_or_else(|| {
            unknown("a gateway key or the token is needed, as `Authorization: Bearer ...`; `terse token` prints it")
        })?;
        if blake3::hash(secret.as_bytes()) == self.token {
            return Ok(());
        }
        let current = self.settings.current();
        let key = current.stored.keys.get(&fingerprint(secret));
        let key = key.ok_or_else(|| unknown("the gateway key or token is wrong, or was revoked"))?;
        if key.scopes.iter().any(|scope| scope.includes(needed)) {
            return Ok(());
        }
        let message = format!("this key lacks the scope `{needed:?}`").to_lowercase();
        Err(Refusal::new(StatusCode::FORBIDDEN, message))
    }
}

/// The secret of a management request.
pub(super) fn presented(headers: &HeaderMap) -> Option<&str> {
    headers.get(KEY_HEADER).or_else(|| headers.get(header::AUTHORIZATION))?.to_str().ok().map(without_scheme)
}

pub(super) fn checked_token(token: String) -> Result<String, StartError> {
    let usable = token.len() >= 16 && token.bytes().all(|byte| byte.is_ascii_graphic());
    if usable { Ok(token) } else { Err(StartError::Token) }
}

/// The data folder, which is made, for its owner alone, if it is missing.
pub(super) fn data_dir(environment: &Environment) -> Result<&Path, StartError> {
    let path = environment.data_dir.as_deref().ok_or(StartError::NoDataDir)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|source| StartError::File { path: path.into(), source })?;
    Ok(path)
}

/// The token in the data folder's file `token`, which is made on first use.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let mut environment = tower_terse::engine::Environment::from_process();
/// # environment.data_dir = Some(folder.path().into());
/// let token = tower_terse::gateway::management_token(&environment)?;
/// assert_eq!(token, tower_terse::gateway::management_token(&environment)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn management_token(environment: &Environment) -> Result<String, StartError> {
    let path = data_dir(environment)?.join("token");
    read_or_create(&path).map_err(|source| StartError::File { path, source })
}

fn read_or_create(path: &Path) -> io::Result<String> {
    if std::fs::metadata(path).map_or(true, |file| file.len() == 0) {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.append(true).create(true).open(path)?;
        writeln!(file, "{}", new_secret())?;
        file.sync_all()?;
    }
    // Of two processes that start at once, both may add a line. Both then use the first.
    let text = std::fs::read_to_string(path)?;
    let first = text.trim_start_matches('\u{feff}').split_whitespace().next().unwrap_or_default();
    checked_token(first.to_owned()).map_err(io::Error::other)
}
