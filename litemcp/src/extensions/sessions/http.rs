//! A session over HTTP: its header, `GET` for its stream, and `DELETE`.

use std::sync::Arc;

use super::OpenSession;
use super::stream::open_stream;
use crate::dispatch::Dispatcher;
use crate::handler::{Feed, Sender};
use crate::http::Routes;
use crate::http::response::{EVENT_STREAM, Response, ResponseHead};
use crate::protocol::RequestHead;

pub(super) const HEADER: &str = "Mcp-Session-Id";

pub(super) struct SessionRoutes;

impl Routes for SessionRoutes {
    fn takes(&self, head: &RequestHead) -> bool {
        matches!(head.method(), "GET" | "DELETE") && head.header(HEADER).is_some()
    }

    fn answer(
        &self,
        dispatcher: &Arc<Dispatcher>,
        sender: &Sender,
        takes_stream: bool,
    ) -> Result<Box<dyn Feed>, Response> {
        let head = sender.head.as_ref().ok_or_else(Response::not_allowed)?;
        let id = head.header(HEADER).unwrap_or_default();
        // An id that does not open is as if it had not been sent.
        let session = OpenSession::open(dispatcher, id, sender.caller.as_ref())
            .ok_or_else(Response::not_allowed)?;
        if head.method() == "DELETE" {
            session.end().map_err(|error| Response::busy(error.message()))?;
            return Err(Response { head: ResponseHead::new(204, None), body: Vec::new() });
        }
        if !takes_stream {
            return Err(Response::refusal(406, format!("accept {EVENT_STREAM}")));
        }
        open_stream(dispatcher, session, sender).map_err(|error| Response::busy(error.message()))
    }
}
