//! What operators ask for with `GET`: `/health`, `/ready`, and the server's own routes.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::{Endpoint, origin};
use crate::dispatch::Fault;
use crate::error::{ErrorCode, ToolError};
use crate::handler::{Output, Payload};
use crate::json::JsonWriter;
use crate::protocol::RequestHead;
use crate::threads::{catch, lock};
use crate::transport::http::response::{Response, ResponseHead};

pub(crate) const HEALTH_PATH: &str = "/health";
pub(crate) const READY_PATH: &str = "/ready";
/// Probes that come while a check is running get the last verdict, until it has taken this long.
const CHECK_PATIENCE: Duration = Duration::from_secs(1);

type Check = Box<dyn Fn() -> Result<(), ToolError> + Send + Sync>;
type Page = Box<dyn Fn(&RequestHead, &dyn Fn(&ToolError)) -> Response + Send + Sync>;

#[derive(Default)]
pub(crate) struct Pages {
    pub(crate) checks: Vec<Check>,
    /// Each path is without a final slash.
    pub(crate) routes: Vec<(String, Page)>,
    readiness: Mutex<Readiness>,
}

/// The checks run for one probe at a time, so that probes cannot pile up behind a stuck database.
#[derive(Default)]
struct Readiness {
    checking_since: Option<Instant>,
    last_verdict: Option<Result<(), String>>,
}

impl Pages {
    pub(crate) fn add_route(
        &mut self,
        path: String,
        handler: impl Fn(&RequestHead) -> Result<Output, ToolError> + Send + Sync + 'static,
    ) {
        let respond: Page = Box::new(move |head, report| {
            page(catch(|| handler(head)).flatten().inspect_err(report))
        });
        self.routes.push((path, respond));
    }

    /// Whether answering a `GET` can run the user's code.
    pub(crate) fn has_hooks(&self) -> bool {
        !self.checks.is_empty() || !self.routes.is_empty()
    }

    fn check(&self) -> Result<(), String> {
        let mut readiness = lock(&self.readiness);
        if let Some(since) = readiness.checking_since {
            let recent =
                readiness.last_verdict.clone().filter(|_| since.elapsed() < CHECK_PATIENCE);
            return recent.unwrap_or_else(|| Err("a check has not returned".to_owned()));
        }
        readiness.checking_since = Some(Instant::now());
        drop(readiness);
        let verdict = self.checks.iter().try_for_each(|check| catch(check).flatten());
        let verdict = verdict.map_err(|error| error.message().to_owned());
        *lock(&self.readiness) =
            Readiness { checking_since: None, last_verdict: Some(verdict.clone()) };
        verdict
    }
}

impl Endpoint {
    /// `None` for a path that is none of these. Probes and scrapers know a replica by its address, and
    /// have no token.
    pub(super) fn page(&self, head: &RequestHead, path: &str) -> Option<Response> {
        if path == self.settings.path.trim_end_matches('/') {
            return None;
        }
        if path == READY_PATH {
            return Some(only_for_get(head.method(), || self.readiness()));
        }
        let Some((_, page)) = self.settings.pages.routes.iter().find(|(own, _)| own == path) else {
            return health(head.method(), path);
        };
        let is_allowed =
            if self.may_be_local { origin::check(head, &self.settings, true) } else { Ok(()) };
        let report = |error: &ToolError| {
            self.dispatcher.observers.fault(&Fault::new(&format!("the route `{path}`"), error));
        };
        Some(
            is_allowed.err().unwrap_or_else(|| only_for_get(head.method(), || page(head, &report))),
        )
    }

    fn readiness(&self) -> Response {
        let verdict = if self.is_leaving.load(Relaxed) {
            Err("the server is shutting down".to_owned())
        } else if self.settings.pages.checks.is_empty() {
            Ok(())
        } else {
            self.settings.pages.check()
        };
        let body = JsonWriter::object_text(|body| {
            body.member("status", if verdict.is_ok() { "ready" } else { "not ready" });
            body.optional("reason", verdict.as_ref().err());
        });
        Response::json(if verdict.is_ok() { 200 } else { 503 }, body.into_bytes())
    }
}

/// The response to a probe, which needs no thread, no hook and no known host name.
pub(crate) fn health(method: &str, path: &str) -> Option<Response> {
    (path.strip_suffix('/').unwrap_or(path) == HEALTH_PATH)
        .then(|| only_for_get(method, || Response::json(200, br#"{"status":"ok"}"#.to_vec())))
}

pub(super) fn only_for_get(method: &str, respond: impl FnOnce() -> Response) -> Response {
    match method {
        "GET" | "HEAD" => respond(),
        _ => Response::refusal(405, "read this with GET").with("Allow", "GET, HEAD"),
    }
}

fn page(result: Result<Output, ToolError>) -> Response {
    let (mut parts, media_type) = match result {
        Ok(Output { payload: Payload::Resource(parts, media_type), .. }) if parts.len() == 1 => {
            (parts, media_type)
        }
        Ok(_) => return Response::refusal(500, "a route must give one part"),
        Err(error) => {
            let status = match error.code() {
                ErrorCode::InvalidInput => 400,
                ErrorCode::Unauthorized => 401,
                ErrorCode::Forbidden => 403,
                ErrorCode::NotFound => 404,
                ErrorCode::RateLimited => 429,
                ErrorCode::Upstream | ErrorCode::Timeout => 503,
                _ => 500,
            };
            return Response::refusal(status, error.message());
        }
    };
    let mut part = parts.remove(0);
    part.label("", media_type.or(part.text.as_ref().map(|_| "text/plain; charset=utf-8")));
    let body = part.to_bytes().or(part.text.take().map(String::into_bytes)).unwrap_or_default();
    Response { head: ResponseHead::new(200, None), body }
        .with("Content-Type", part.mime_type().unwrap_or_default())
        .with("X-Content-Type-Options", "nosniff")
}
