//! Keeps web pages away from the server unless they are allowed, and lets those that are read it.

use std::net::IpAddr;

use crate::protocol::RequestHead;
use crate::text::quoted;
use crate::transport::http::Settings;
use crate::transport::http::response::{Response, ResponseHead};

pub(super) fn check(
    head: &RequestHead,
    settings: &Settings,
    may_be_local: bool,
) -> Result<(), Response> {
    let lists = |allowed: &[String], value: &str| allowed.iter().any(|one| covers(one, value));
    for origin in head.values("origin") {
        let is_local =
            origin.split_once("://").is_some_and(|(_, authority)| is_loopback(host_of(authority)));
        if !is_local && !lists(&settings.origins, origin) {
            let reason = format!("the origin {} is not allowed (`allow_origin`)", quoted(origin));
            return Err(Response::refusal(403, reason));
        }
    }
    if let Some(authority) =
        head.header("host").filter(|_| may_be_local || !settings.hosts.is_empty())
    {
        let host = host_of(authority);
        if !is_loopback(host) && !lists(&settings.hosts, host) && !lists(&settings.hosts, authority)
        {
            let reason = format!("the host {} is not allowed (`allow_host`)", quoted(authority));
            return Err(Response::refusal(403, reason));
        }
    }
    Ok(())
}

fn covers(allowed: &str, value: &str) -> bool {
    let Some(domain) = allowed.strip_prefix('.') else {
        return allowed == "*" || allowed.eq_ignore_ascii_case(value);
    };
    let end = value.len().checked_sub(allowed.len()).and_then(|start| value.get(start..));
    value.eq_ignore_ascii_case(domain) || end.is_some_and(|end| end.eq_ignore_ascii_case(allowed))
}

fn host_of(authority: &str) -> &str {
    match authority.rsplit_once([':']) {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    }
}

fn is_loopback(host: &str) -> bool {
    let address = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    host == "127.0.0.1"
        || host.eq_ignore_ascii_case("localhost")
        || address.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}

/// For a request that has passed [`check`].
pub(super) fn share(request: &RequestHead, response: &mut ResponseHead) {
    if let Some(origin) = request.values("origin").next() {
        response.add("Access-Control-Allow-Origin", origin);
        response.add("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After");
        response.add("Vary", "Origin");
    }
}

/// The names of `Mcp-Param-*` headers depend on the tools, so whatever is asked for is allowed.
pub(super) fn preflight(request: &RequestHead) -> Response {
    let usual = "Authorization, Content-Type, MCP-Protocol-Version, Mcp-Method, Mcp-Name";
    Response { head: ResponseHead::new(204, None), body: Vec::new() }
        .with("Allow", "POST, OPTIONS")
        .with("Access-Control-Allow-Methods", "POST, GET, DELETE")
        .with(
            "Access-Control-Allow-Headers",
            request.header("access-control-request-headers").unwrap_or(usual),
        )
        .with("Access-Control-Max-Age", "7200")
}
