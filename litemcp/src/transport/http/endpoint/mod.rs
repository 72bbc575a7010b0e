//! The rules of the endpoint, shared by the built-in server and by an embedding web framework.

mod accept;
mod auth;
mod events;
mod exchange;
mod origin;
mod pages;
mod streams;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(crate) use events::COMMENT;
pub(crate) use exchange::{AfterAnswer, ResponseWriter};
pub(crate) use pages::{HEALTH_PATH, Pages, READY_PATH, health};
pub(crate) use streams::{Flush, Outlet};

use self::accept::Accept;
use self::exchange::Exchange;
use self::streams::Streams;
use super::body_limit::BodyLimit;
use super::response::Response;
use super::{Routes, Settings};
use crate::access::Caller;
use crate::dispatch::Dispatcher;
use crate::handler::{ReplySink, Sender};
use crate::json::JsonWriter;
use crate::protocol::RequestHead;
use crate::text::quoted;

pub(crate) struct Endpoint {
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) settings: Arc<Settings>,
    /// Whether the server may be on loopback, where a foreign `Host` means that a web page has
    /// rebound its DNS name to reach it.
    pub(crate) may_be_local: bool,
    /// Whether a router may have taken the endpoint's path off each request.
    pub(crate) may_be_nested: bool,
    /// Set by a shutdown, before anything is closed.
    pub(crate) is_leaving: Arc<AtomicBool>,
    pub(crate) streams: Arc<Streams>,
}

/// A request whose body is worth reading.
pub(crate) struct Admitted {
    head: Arc<RequestHead>,
    caller: Option<Caller>,
    accept: Accept,
}

impl Admitted {
    /// Makes a later refusal readable to the page that sent the request.
    pub(crate) fn refuse(&self, mut refusal: Response) -> Response {
        origin::share(&self.head, &mut refusal.head);
        refusal
    }
}

impl Endpoint {
    pub(crate) fn new(dispatcher: Arc<Dispatcher>, settings: Settings) -> Self {
        Self {
            streams: Streams::new(
                dispatcher.settings.keep_alive_interval,
                settings.limits.io_timeout,
            ),
            dispatcher,
            settings: Arc::new(settings),
            may_be_local: true,
            may_be_nested: false,
            is_leaving: Arc::default(),
        }
    }

    pub(crate) fn body_limit(&self) -> BodyLimit {
        BodyLimit {
            claim: self.dispatcher.request_budget.claim(),
            max_bytes: self.dispatcher.settings.max_body_bytes,
        }
    }

    /// Checks all that can be checked before the body is read. `Err` is the whole response: a
    /// refusal, or the answer to a request that holds no message, such as a health check.
    pub(crate) fn check_head(&self, head: RequestHead) -> Result<Admitted, Response> {
        let path = head.path().strip_suffix('/').unwrap_or(head.path());
        if let Some(response) = self.page(&head, path) {
            return Err(response);
        }
        origin::check(&head, &self.settings, self.may_be_local)?;
        match self.route(&head, path) {
            Ok((caller, accept)) => Ok(Admitted { head: Arc::new(head), caller, accept }),
            Err(mut response) => {
                origin::share(&head, &mut response.head);
                Err(response)
            }
        }
    }

    fn route(&self, head: &RequestHead, path: &str) -> Result<(Option<Caller>, Accept), Response> {
        if head.method() == "OPTIONS" {
            return Err(origin::preflight(head));
        }
        if let Some(json) = self.settings.routes.iter().find_map(|routes| routes.document_at(path))
        {
            return Err(pages::only_for_get(head.method(), || Response::json(200, json.to_vec())));
        }
        let own = &self.settings.path;
        if path != own.trim_end_matches('/') && !(path.is_empty() && self.may_be_nested) {
            return Err(Response::refusal(
                404,
                format!("nothing is at {}; MCP is at POST {own}", quoted(head.path())),
            ));
        }
        if head.method() != "POST" && self.routes_for(head).is_none() {
            return Err(Response::not_allowed());
        }
        let caller = auth::authenticate(head, &self.settings, &self.dispatcher)?;
        if head.elements("content-encoding").any(|coding| !coding.eq_ignore_ascii_case("identity"))
        {
            return Err(Response::refusal(415, "send the body uncompressed")
                .with("Accept-Encoding", "identity"));
        }
        Ok((caller, Accept::of(head)?))
    }

    /// Dispatches the message and sends all of the response. `out` is only lent, as a buffer.
    pub(crate) fn answer(
        &self,
        request: Admitted,
        body: &[u8],
        limit: &BodyLimit,
        writer: impl ResponseWriter,
        out: &mut JsonWriter,
    ) -> AfterAnswer {
        if let Some(routes) = self.routes_for(&request.head) {
            return self.answer_by(routes, &request, writer);
        }
        let Admitted { head, caller, accept } = request;
        let exchange = Arc::new(self.exchange(writer, Arc::clone(&head), accept));
        let sender =
            Sender { head: Some(head), caller, sink: Some(exchange.clone()), ..Sender::default() };
        crate::dispatch::answer(&self.dispatcher, body, &sender, &limit.claim, out);
        exchange.await_end()
    }

    /// Tells the taps of a response that the dispatcher has not made, if it is a refusal.
    pub(crate) fn report(&self, response: &Response) {
        if response.head.status >= 400 {
            self.dispatcher.settings.taps.iter().for_each(|tap| tap.sent(&response.body));
        }
    }

    fn routes_for(&self, head: &RequestHead) -> Option<&dyn Routes> {
        self.settings.routes.iter().map(|routes| &**routes).find(|routes| routes.takes(head))
    }

    fn answer_by(
        &self,
        routes: &dyn Routes,
        request: &Admitted,
        mut writer: impl ResponseWriter,
    ) -> AfterAnswer {
        let Admitted { head, caller, accept } = request;
        let sender =
            Sender { head: Some(Arc::clone(head)), caller: caller.clone(), ..Sender::default() };
        match routes.answer(&self.dispatcher, &sender, *accept != Accept::Json) {
            Ok(feed) => {
                let exchange = self.exchange(writer, Arc::clone(head), *accept);
                exchange.follow(feed);
                exchange.await_end()
            }
            Err(response) => {
                let response = request.refuse(response);
                self.report(&response);
                writer.send(&response.head, &response.body, None);
                if writer.is_reusable() { AfterAnswer::Reusable } else { AfterAnswer::Closed }
            }
        }
    }

    fn exchange<W: ResponseWriter>(
        &self,
        writer: W,
        head: Arc<RequestHead>,
        accept: Accept,
    ) -> Exchange<W> {
        Exchange::new(writer, head, accept, Arc::clone(&self.settings), Arc::clone(&self.streams))
    }
}
