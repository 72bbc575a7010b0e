//! The sessions of older clients: their header, `GET` for a stream, and `DELETE`.

use std::sync::Arc;

use super::accept::Accept;
use super::{Admitted, AfterAnswer, Endpoint, ResponseWriter, not_allowed};
use crate::dispatch::session;
use crate::handler::ReplySink;
use crate::protocol::RequestHead;
use crate::transport::http::response::{EVENT_STREAM, Response, ResponseHead};

pub(super) const HEADER: &str = "Mcp-Session-Id";

pub(super) fn hand_out(id: &str, request: &RequestHead, response: &mut ResponseHead) {
    response.add(HEADER, id);
    if request.header("origin").is_some() {
        response.add("Access-Control-Expose-Headers", HEADER);
    }
}

impl Endpoint {
    pub(super) fn is_for_session(&self, head: &RequestHead) -> bool {
        self.settings.has_sessions
            && matches!(head.method(), "GET" | "DELETE")
            && head.header(HEADER).is_some()
    }

    pub(super) fn answer_for_session(
        &self,
        request: &Admitted,
        mut writer: impl ResponseWriter,
    ) -> AfterAnswer {
        let Admitted { head, caller, accept } = request;
        let id = head.header(HEADER).unwrap_or_default();
        let response = match session::open(&self.dispatcher, id, caller.as_ref()) {
            // As if it had not been sent.
            None => not_allowed(),
            Some(own) if head.method() == "DELETE" => match session::end(&self.dispatcher, &own) {
                Ok(()) => Response { head: ResponseHead::new(204, None), body: Vec::new() },
                Err(error) => Response::busy(error.message()),
            },
            Some(_) if *accept == Accept::Json => {
                Response::refusal(406, format!("accept {EVENT_STREAM}"))
            }
            Some(own) => match session::open_stream(&self.dispatcher, &own, &request.sender()) {
                Ok(feed) => {
                    let exchange = self.exchange(writer, Arc::clone(head), *accept);
                    exchange.follow(feed);
                    return exchange.await_end();
                }
                Err(error) => Response::busy(error.message()),
            },
        };
        let response = request.refuse(response);
        writer.send(&response.head, &response.body, None);
        if writer.is_reusable() { AfterAnswer::Reusable } else { AfterAnswer::Closed }
    }
}
