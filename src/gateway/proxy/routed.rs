//! Requests whose body decides their way: routing combos, and the holdout.

use std::ops::Range;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::{StatusCode, header};

use super::destination::{Attempt, Caller};
use super::{RequestBody, full, peek};
use crate::gateway::refusal::Refusal;
use crate::gateway::savings::{Record, is_held_out};
use crate::gateway::settings::RoutingCombo;
use crate::{Buffered, Endpoint, Mode, Route};

/// Where a request names its model.
enum Place {
    Path,
    /// The span of the JSON string.
    Body(Bytes, Range<usize>),
}

pub(super) async fn send(
    caller: &Caller<'_>,
    endpoint: &Endpoint,
    body: RequestBody,
) -> Result<(Response, Record), Refusal> {
    let (proxy, settings) = (&caller.shared.proxy, caller.settings);
    let body = match proxy.layer.buffer(&caller.head, body).await {
        Ok(body) => body,
        Err(refusal) => return Ok((refusal.map(Body::new), Record::default())),
    };
    let share = settings.stored.gateway.holdout_share;
    // A client that chooses its own plan is in neither arm.
    let in_experiment = share > 0.0 && !caller.head.headers.contains_key("x-omniroute-compression");
    let wanted = peek::Wanted {
        model: endpoint.model.is_none() && !settings.routes.is_empty(),
        conversation: in_experiment,
    };
    let found = peek::read(body.plain.clone().unwrap_or_default(), wanted).await;
    let named = match (&endpoint.model, found.model.zip(body.plain.clone())) {
        (Some(name), _) => body.plain.is_some().then(|| (name.clone(), Place::Path)),
        (None, in_body) => in_body.map(|((name, span), json)| (name, Place::Body(json, span))),
    };
    let routed = named.and_then(|(name, place)| Some((settings.routes.get(&name)?, place)));
    let mut route = routed.as_ref().map(|((_, route), _)| route.clone()).unwrap_or_default();
    let held_out = found.conversation.map(|conversation| is_held_out(conversation, share));
    if held_out == Some(true) {
        route = route.mode(Mode::Off);
    }
    let (response, record) = match &routed {
        Some(((combo, _), place)) if !combo.targets.is_empty() => {
            try_targets(caller, endpoint, combo, place, &body, &route).await?
        }
        _ => {
            super::send(
                caller.shared,
                caller.attempt(&caller.home()?, &caller.path)?,
                full(body.raw.clone()),
                route,
            )
            .await
        }
    };
    let routing_combo = routed.map(|((combo, _), _)| combo.id.clone());
    Ok((response, Record { routing_combo, held_out, conversation: found.conversation, ..record }))
}

/// Goes on to the next target after a 429, a 5xx or a failed connection. The last answer stands.
async fn try_targets(
    caller: &Caller<'_>,
    endpoint: &Endpoint,
    combo: &RoutingCombo,
    place: &Place,
    body: &Buffered,
    route: &Route,
) -> Result<(Response, Record), Refusal> {
    let mut targets = Vec::new();
    for target in &combo.targets {
        let destination = caller.target(&target.provider)?;
        let formats = destination.stored.map_or(&[][..], |(_, upstream)| &upstream.formats);
        if formats.is_empty() || formats.contains(&endpoint.format) {
            caller.may_use(&destination)?;
            targets.push((destination, &target.model));
        }
    }
    let no_target =
        format!("no target of `{}` takes this format, and formats are not translated", combo.name);
    let mut last = Err(Refusal::new(StatusCode::BAD_REQUEST, no_target));
    for ((destination, model), attempts) in targets.into_iter().zip(1..) {
        let prepared = match place {
            Place::Path => {
                let attempt = caller.attempt(&destination, &with_model(&caller.path, &combo.name, model));
                attempt.map(|attempt| (attempt, body.raw.clone()))
            }
            Place::Body(json, span) => {
                caller.attempt(&destination, &caller.path).map(|attempt| renamed(attempt, json, span, model))
            }
        };
        match prepared {
            Ok((attempt, bytes)) => {
                let (response, record) =
                    super::send(caller.shared, attempt, full(bytes), route.clone()).await;
                let status = response.status();
                let failed = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
                if failed {
                    let (upstream, status) = (&record.upstream, status.as_u16());
                    tracing::warn!(routingCombo = combo.id, upstream, model, status, "a target failed");
                }
                last = Ok((response, Record { attempts, ..record }));
                if !failed {
                    break;
                }
            }
            Err(refusal) => last = last.or(Err(refusal)),
        }
    }
    last
}

fn with_model(path: &str, name: &str, model: &str) -> String {
    // A Bedrock ARN's slash, like any other, must stay inside its segment.
    let model = model.replace('%', "%25").replace('/', "%2F").replace('?', "%3F").replace('#', "%23");
    let before = if path.contains(&format!("/models/{name}")) { "/models/" } else { "/model/" };
    path.replacen(&format!("{before}{name}"), &format!("{before}{model}"), 1)
}

fn renamed(mut attempt: Attempt, json: &[u8], span: &Range<usize>, model: &str) -> (Attempt, Bytes) {
    let literal = serde_json::Value::from(model).to_string();
    let body = [&json[..span.start], literal.as_bytes(), &json[span.end..]].concat();
    attempt.head.headers.remove(header::CONTENT_ENCODING);
    attempt.head.headers.insert(header::CONTENT_LENGTH, body.len().into());
    (attempt, body.into())
}
