//! Who may do what: the holder of the token, and those of scoped API keys.

use http::{HeaderMap, StatusCode, header};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::refusal::Refusal;
use super::{Shared, random_hex};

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
            unknown("a gateway key or the token is needed, as `Authorization: Bearer ...` or `x-terse-key`; `terse token` prints it")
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
