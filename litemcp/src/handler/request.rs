//! What a context tells of its request, and how a unit test says it.

use std::sync::Arc;

use serde_json::Value;

use super::{CallContext, Meta};
use crate::access::Caller;
use crate::json::{Document, MAX_DEPTH};
use crate::protocol::{LATEST_VERSION, RequestHead, Revision, meta};

/// The request.
impl CallContext {
    /// Who is calling, on a server that [authenticates](crate::ServerBuilder::authenticate).
    pub fn caller(&self) -> Option<&Caller> {
        self.sender.caller.as_ref()
    }

    /// The headers and peer address, unless the message came without HTTP.
    pub fn request(&self) -> Option<&RequestHead> {
        self.sender.head.as_deref()
    }

    /// The request's `_meta` as the client sent it, or `null`.
    pub fn meta(&self) -> &Value {
        let parsed = || Document::parse(&self.meta.text, MAX_DEPTH);
        self.meta.value.get_or_init(|| parsed().map_or(Value::Null, |all| all.root().to_value()))
    }

    /// What the client calls itself. Before 2026-07-28, a client does not say that in its calls.
    pub fn client_name(&self) -> Option<&str> {
        self.meta()[meta::CLIENT_INFO]["name"].as_str()
    }

    /// The version that the client gives with its name.
    pub fn client_version(&self) -> Option<&str> {
        self.meta()[meta::CLIENT_INFO]["version"].as_str()
    }

    /// Whether the client is on this machine and has started the process, as on stdio and on the command line.
    pub fn is_local(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.is_local)
    }

    /// The revision of MCP that the request is served in, such as `2026-07-28`.
    pub fn protocol_version(&self) -> &'static str {
        self.revision.map_or(LATEST_VERSION, Revision::as_str)
    }
}

/// For unit tests.
///
/// ```
/// use litemcp::prelude::*;
///
/// let ctx = CallContext::default().with_caller(Caller::new("a")).with_header("x-tenant", "7").with_state(3_u8);
/// assert_eq!(ctx.request().and_then(|head| head.header("X-Tenant")), Some("7"));
/// assert_eq!((ctx.caller().map(Caller::id), ctx.state::<u8>().ok()), (Some("a"), Some(&3)));
/// ```
impl CallContext {
    /// Gives it a caller.
    #[must_use]
    pub fn with_caller(mut self, caller: Caller) -> Self {
        self.sender.caller = Some(caller);
        self
    }

    /// Adds a header.
    #[must_use]
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        let head =
            self.sender.head.get_or_insert_with(|| RequestHead::new("POST", "/mcp", 0).into());
        Arc::make_mut(head).push_header(name, value);
        self
    }

    /// Gives it a `_meta`.
    #[must_use]
    pub fn with_meta(self, meta: Value) -> Self {
        Self { meta: Meta { text: String::new(), value: meta.into() }, ..self }
    }

    /// Adds a value for [`state`](Self::state).
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        // Only a context that a test has made can be owned, and that shares nothing.
        let shared = self.shared.get_or_insert_default();
        if let Some(shared) = Arc::get_mut(shared) {
            shared.states.insert(value);
        }
        self
    }
}
