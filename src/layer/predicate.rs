//! Which requests are LLM requests.

use http::Method;
use http::header::CONTENT_TYPE;
use http::request::Parts;

use crate::Endpoint;

/// Recognises LLM requests on paths of your own. Closures implement it.
///
/// ```
/// use http::request::Parts;
/// use tower_terse::{CompressionLayer, Format};
///
/// let layer = CompressionLayer::default()
///     .predicate(|request: &Parts| (request.uri.path() == "/ask").then(|| Format::Chat.into()));
/// ```
pub trait Predicate: Send + Sync + 'static {
    /// The endpoint that a `POST` request is for, or `None` to go by the providers' paths.
    fn endpoint(&self, request: &Parts) -> Option<Endpoint>;
}

impl<F> Predicate for F
where
    F: Fn(&Parts) -> Option<Endpoint> + Send + Sync + 'static,
{
    fn endpoint(&self, request: &Parts) -> Option<Endpoint> {
        self(request)
    }
}

/// Media types that are never one JSON document. Any other may be: `curl -d` calls JSON a form.
const STREAMED: [&[u8]; 3] = [b"application/grpc", b"application/connect+", b"multipart/"];

pub(super) fn recognise(request: &Parts, predicate: Option<&dyn Predicate>) -> Option<Endpoint> {
    if request.method != Method::POST {
        return None;
    }
    let media_type = request.headers.get(CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
    if STREAMED.iter().any(|prefix| media_type.starts_with(prefix)) {
        return None;
    }
    (request.extensions.get::<Endpoint>().cloned())
        .or_else(|| predicate?.endpoint(request))
        .or_else(|| Endpoint::from_path(request.uri.path()))
}
