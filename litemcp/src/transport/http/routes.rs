use super::response::Response;
use crate::access::Caller;
use crate::dispatch::Dispatcher;
use crate::handler::{Feed, Sender};
use crate::protocol::RequestHead;

/// What an extension adds to the HTTP endpoint.
pub(crate) trait Routes: Send + Sync {
    /// JSON that anyone may `GET` at `path`.
    fn document_at(&self, _path: &str) -> Option<&[u8]> {
        None
    }

    /// The `WWW-Authenticate` header for a refusal. `error` is its OAuth code, and `scopes` are those that it needs.
    fn challenge(
        &self,
        _error: Option<&str>,
        _scopes: Option<&[String]>,
        _caller: Option<&Caller>,
    ) -> Option<String> {
        None
    }

    /// Whether it answers this request to the endpoint's own path, which is no `POST`.
    fn takes(&self, _head: &RequestHead) -> bool {
        false
    }

    /// Answers such a request, once it has been authenticated: with an event stream, or with a whole response.
    fn answer(
        &self,
        _dispatcher: &std::sync::Arc<Dispatcher>,
        _sender: &Sender,
        _takes_stream: bool,
    ) -> Result<Box<dyn Feed>, Response> {
        Err(Response::not_allowed())
    }
}
