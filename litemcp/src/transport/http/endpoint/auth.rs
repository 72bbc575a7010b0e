//! Runs the authentication hook, and turns its verdicts into HTTP.

use std::time::Instant;

use crate::access::Caller;
use crate::dispatch::{CallStatus, Dispatcher, Fault};
use crate::error::{ErrorCode, ToolError};
use crate::jsonrpc::{INVALID_REQUEST, RpcError};
use crate::protocol::RequestHead;
use crate::threads::catch;
use crate::transport::http::response::{Response, ResponseHead};
use crate::transport::http::settings::Settings;

pub(super) fn authenticate(
    head: &RequestHead,
    settings: &Settings,
    dispatcher: &Dispatcher,
) -> Result<Option<Caller>, Response> {
    let Some(authenticator) = &settings.authenticator else { return Ok(None) };
    let started = Instant::now();
    head.reads.during_authentication(|| catch(|| authenticator(head))).flatten().map(Some).map_err(
        |error| {
            let (status, duration) = (Some(CallStatus::Unauthenticated), started.elapsed());
            dispatcher.observers.fault(&Fault {
                subject: "`authenticate`",
                error: &error,
                status,
                duration,
            });
            rejection(head, &dispatcher.settings.as_shown(&error), settings)
        },
    )
}

fn rejection(head: &RequestHead, error: &ToolError, settings: &Settings) -> Response {
    let status = match error.code() {
        ErrorCode::Forbidden => 403,
        ErrorCode::RateLimited => 429,
        ErrorCode::Upstream | ErrorCode::Timeout => 503,
        ErrorCode::Internal => 500,
        _ => 401,
    };
    let reason = RpcError::new(INVALID_REQUEST, error.message()).with("error", error);
    let mut response = Response::of_error(status, &reason);
    if let Some(wait) = error.retry_after() {
        response.head.add("Retry-After", &wait.as_millis().div_ceil(1000).to_string());
    }
    if status == 401 {
        let challenge =
            challenge(settings, head.bearer_token().map(|_| "invalid_token"), None, None);
        response.head.add("WWW-Authenticate", challenge.as_deref().unwrap_or("Bearer"));
    }
    response
}

/// Only an OAuth client can go and get more scopes. Any other is told in the reply alone.
pub(super) fn ask_for_scopes(
    scopes: &[String],
    caller: Option<&Caller>,
    settings: &Settings,
) -> ResponseHead {
    let Some(challenge) = challenge(settings, Some("insufficient_scope"), Some(scopes), caller)
    else {
        return ResponseHead::new(200, None);
    };
    let mut head = ResponseHead::new(403, None);
    head.add("WWW-Authenticate", &challenge);
    head
}

fn challenge(
    settings: &Settings,
    error: Option<&str>,
    scopes: Option<&[String]>,
    caller: Option<&Caller>,
) -> Option<String> {
    settings.routes.iter().find_map(|routes| routes.challenge(error, scopes, caller))
}
