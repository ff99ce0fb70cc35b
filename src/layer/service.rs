//! The service: sends each request down the buffered or the streaming path.

use std::sync::Arc;
use std::task::{Context, Poll};

use http::{Request, Response};
use http_body::Body;
use tower_service::Service;

use super::layer::Settings;
use super::{BoxError, CompressionBody, ResponseFuture, exchange, headers, predicate};

/// The service that [`CompressionLayer`](super::CompressionLayer) makes.
#[derive(Clone, Debug)]
pub struct Compression<S> {
    pub(super) inner: S,
    pub(super) settings: Arc<Settings>,
}

impl<S, ReqBody, ResBody> Service<Request<ReqBody>> for Compression<S>
where
    S: Service<Request<CompressionBody<ReqBody>>, Response = Response<ResBody>> + Clone + Send + 'static,
    S::Future: Send,
    ReqBody: Body + Send + 'static,
    ReqBody::Error: Into<BoxError>,
    ResBody: Body + Send + 'static,
    ResBody::Error: Into<BoxError>,
{
    type Response = Response<CompressionBody<ResBody>>;
    type Error = S::Error;
    type Future = ResponseFuture<S::Future, ResBody, S::Error>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: Request<ReqBody>) -> Self::Future {
        let (mut head, body) = request.into_parts();
        let choice = headers::take_choice(&mut head);
        let Some(endpoint) = predicate::recognise(&head, self.settings.predicate.as_deref()) else {
            return ResponseFuture::passed(
                self.inner.call(Request::from_parts(head, CompressionBody::new(body))),
            );
        };
        // The request takes the service that was found ready, and leaves a clone.
        let clone = self.inner.clone();
        let inner = std::mem::replace(&mut self.inner, clone);
        let incoming = exchange::Incoming { settings: self.settings.clone(), head, endpoint, choice };
        ResponseFuture::handled(exchange::run(inner, incoming, body))
    }
}
