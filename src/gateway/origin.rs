//! Keeps web pages out: those on another origin, and those whose name was rebound to this address.

use std::net::IpAddr;

use http::uri::Authority;
use http::{HeaderMap, StatusCode, header};
use wildmatch::WildMatch;

use super::refusal::Refusal;

/// `is_page` says that the request asks for one of the gateway's own pages.
pub(super) fn check(headers: &HeaderMap, is_page: bool, allowed_hosts: &[String]) -> Result<(), Refusal> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text(header::HOST.as_str()).unwrap_or("localhost");
    if !host.parse().is_ok_and(|authority: Authority| is_ours(authority.host(), allowed_hosts)) {
        let message = format!("the host name `{host}` is not allowed; start the gateway with --allow-host");
        return Err(Refusal::new(StatusCode::FORBIDDEN, message));
    }
    let other_origin = text(header::ORIGIN.as_str()).is_some_and(|origin| {
        origin.split_once("://").is_none_or(|(_, rest)| !rest.eq_ignore_ascii_case(host))
    });
    // Browsers send no `Origin` for images and scripts. Following a link to the gateway is fine.
    let embedded = matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"))
        && !(is_page && text("sec-fetch-dest") == Some("document"));
    if other_origin || embedded {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "pages on other origins may not use the gateway"));
    }
    Ok(())
}

/// Only a name in the DNS can be rebound.
fn is_ours(host: &str, allowed: &[String]) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || allowed.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(host))
}
