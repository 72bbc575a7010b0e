//! What is known of a message so far, for its reply and its report.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::negotiation::Negotiated;
use crate::access::Caller;
use crate::handler::Sender;
use crate::jsonrpc::{self, Id, RpcError};
use crate::threads::Claim;

pub(super) struct Record<'m> {
    pub(super) id: Option<Id>,
    pub(super) method: Cow<'m, str>,
    /// The name of the tool or prompt, or the URI of the resource.
    pub(super) name: Option<Cow<'m, str>>,
    /// What the name has led to.
    pub(super) entry: OnceCell<Arc<crate::catalog::Entry>>,
    pub(super) negotiated: Negotiated,
    #[cfg(feature = "elicitation")]
    pub(super) session: Option<Arc<crate::elicitation::Session>>,
    pub(super) sender: Cow<'m, Sender>,
    pub(super) started: Instant,
    /// The time that it has spent waiting for others, which no handler's time limit counts.
    pub(super) waited: Cell<Duration>,
    /// False once it is known to run a handler that may not be idempotent.
    pub(super) is_repeatable: Cell<bool>,
    /// What the model is told after a tool's result or error: that it is a recorded one.
    pub(super) notice: OnceCell<String>,
    /// The memory of its reply, if that is large.
    pub(super) reply_claim: OnceCell<Arc<Claim>>,
    #[cfg(feature = "tracing")]
    pub(super) span: tracing::Span,
}

impl<'m> Record<'m> {
    pub(super) fn new(sender: &'m Sender) -> Self {
        Self {
            id: None,
            method: Cow::Borrowed(""),
            name: None,
            entry: OnceCell::new(),
            negotiated: Negotiated::UNSTATED,
            #[cfg(feature = "elicitation")]
            session: None,
            sender: Cow::Borrowed(sender),
            started: Instant::now(),
            waited: Cell::default(),
            is_repeatable: Cell::new(true),
            notice: OnceCell::new(),
            reply_claim: OnceCell::new(),
            #[cfg(feature = "tracing")]
            span: tracing::Span::none(),
        }
    }

    /// A copy that another thread can answer the message with.
    pub(super) fn detached(&self) -> Record<'static> {
        Record {
            id: self.id.clone(),
            method: Cow::Owned(str::to_owned(&self.method)),
            name: self.name.as_deref().map(|name| Cow::Owned(name.to_owned())),
            entry: self.entry.clone(),
            negotiated: self.negotiated,
            #[cfg(feature = "elicitation")]
            session: self.session.clone(),
            sender: Cow::Owned(Sender::clone(&self.sender)),
            started: self.started,
            waited: self.waited.clone(),
            is_repeatable: self.is_repeatable.clone(),
            notice: OnceCell::new(),
            reply_claim: OnceCell::new(),
            #[cfg(feature = "tracing")]
            span: self.span.clone(),
        }
    }

    pub(super) fn caller(&self) -> Option<&Caller> {
        self.sender.caller.as_ref()
    }

    /// The error for a resource that does not exist, whose code depends on the revision.
    pub(super) fn resource_not_found(&self, message: impl Into<String>) -> RpcError {
        let code = if self.negotiated.is_older() {
            jsonrpc::RESOURCE_NOT_FOUND
        } else {
            jsonrpc::INVALID_PARAMS
        };
        RpcError::new(code, message).with("uri", self.name.as_deref().unwrap_or_default())
    }
}
