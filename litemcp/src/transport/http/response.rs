//! A response, before any transport has written it.

use crate::json::JsonWriter;
use crate::jsonrpc::{INVALID_REQUEST, RpcError};

pub(crate) const JSON: &str = "application/json";
pub(crate) const EVENT_STREAM: &str = "text/event-stream";

#[derive(Debug, PartialEq)]
pub(crate) struct ResponseHead {
    pub(crate) status: u16,
    pub(crate) content_type: Option<&'static str>,
    pub(crate) headers: Vec<(&'static str, String)>,
}

impl ResponseHead {
    pub(crate) fn new(status: u16, content_type: Option<&'static str>) -> Self {
        Self { status, content_type, headers: Vec::new() }
    }

    /// Nothing was run, so the same request can be sent again.
    pub(crate) fn busy() -> Self {
        let mut head = Self::new(503, Some(JSON));
        head.add("Retry-After", "1");
        head
    }

    /// Whatever `value` holds, it stays the value of one header.
    pub(crate) fn add(&mut self, name: &'static str, value: &str) {
        self.headers.push((name, value.replace(|c| !(' '..='~').contains(&c), "?")));
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Response {
    pub(crate) head: ResponseHead,
    pub(crate) body: Vec<u8>,
}

impl Response {
    pub(crate) fn not_allowed() -> Self {
        let reason = "this server is stateless: send each message with POST";
        Self::refusal(405, reason).with("Allow", "POST, OPTIONS")
    }

    pub(crate) fn json(status: u16, body: Vec<u8>) -> Self {
        Self { head: ResponseHead::new(status, Some(JSON)), body }
    }

    /// The reason is a JSON-RPC error, which clients know how to show.
    #[cold]
    pub(crate) fn refusal(status: u16, reason: impl Into<String>) -> Self {
        Self::of_error(status, &RpcError::new(INVALID_REQUEST, reason))
    }

    pub(crate) fn of_error(status: u16, error: &RpcError) -> Self {
        let mut body = JsonWriter::default();
        error.write(None, &mut body);
        Self::json(status, body.into_text().into_bytes())
    }

    pub(crate) fn busy(reason: impl Into<String>) -> Self {
        Self { head: ResponseHead::busy(), ..Self::refusal(503, reason) }
    }

    pub(crate) fn with(mut self, name: &'static str, value: &str) -> Self {
        self.head.add(name, value);
        self
    }
}
