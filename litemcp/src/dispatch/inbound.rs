//! What is known of a message so far, for its reply and its report.

use std::any::Any;
use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::negotiation::Negotiated;
use crate::access::Caller;
use crate::handler::Sender;
use crate::jsonrpc::{self, Id, RpcError};
use crate::threads::Claim;

/// An observer's context for the work on one message, such as a span.
pub(crate) trait Scope: Any + Send + Sync {
    /// This thread is within it until the result is dropped.
    fn enter(&self) -> Box<dyn Any>;
}

pub(crate) struct Inbound<'m> {
    pub(crate) id: Option<Id>,
    pub(crate) method: Cow<'m, str>,
    /// The name of the tool or prompt, or the URI of the resource.
    pub(crate) name: Option<Cow<'m, str>>,
    /// What the name has led to.
    pub(crate) entry: OnceCell<Arc<crate::catalog::Entry>>,
    pub(crate) negotiated: Negotiated,
    pub(crate) sender: Cow<'m, Sender>,
    pub(crate) started: Instant,
    /// The time that it has spent waiting for others, which no handler's time limit counts.
    pub(crate) waited: Cell<Duration>,
    /// False once it is known to run a handler that may not be idempotent.
    pub(crate) is_repeatable: Cell<bool>,
    /// What the model is told after a tool's result or error.
    pub(crate) notice: OnceCell<String>,
    /// Whether its client shows the model only the structured value of a failure, and not its text blocks.
    pub(crate) hides_text_of_errors: Cell<bool>,
    /// The memory of its reply, if that is large.
    pub(crate) reply_claim: OnceCell<Arc<Claim>>,
    pub(crate) scope: Option<Arc<dyn Scope>>,
}

impl<'m> Inbound<'m> {
    pub(crate) fn new(sender: &'m Sender) -> Self {
        Self {
            id: None,
            method: Cow::Borrowed(""),
            name: None,
            entry: OnceCell::new(),
            negotiated: Negotiated::UNSTATED,
            sender: Cow::Borrowed(sender),
            started: Instant::now(),
            waited: Cell::default(),
            is_repeatable: Cell::new(true),
            hides_text_of_errors: Cell::new(false),
            notice: OnceCell::new(),
            reply_claim: OnceCell::new(),
            scope: None,
        }
    }

    /// A copy that another thread can answer the message with.
    pub(crate) fn detached(&self) -> Inbound<'static> {
        Inbound {
            id: self.id.clone(),
            method: Cow::Owned(str::to_owned(&self.method)),
            name: self.name.as_deref().map(|name| Cow::Owned(name.to_owned())),
            entry: self.entry.clone(),
            negotiated: self.negotiated,
            sender: Cow::Owned(Sender::clone(&self.sender)),
            started: self.started,
            waited: self.waited.clone(),
            is_repeatable: self.is_repeatable.clone(),
            hides_text_of_errors: Cell::new(false),
            notice: OnceCell::new(),
            reply_claim: OnceCell::new(),
            scope: self.scope.clone(),
        }
    }

    pub(crate) fn enter_scope(&self) -> Option<Box<dyn Any>> {
        self.scope.as_ref().map(|scope| scope.enter())
    }

    pub(crate) fn caller(&self) -> Option<&Caller> {
        self.sender.caller.as_ref()
    }

    /// The error for a resource that does not exist, whose code depends on the revision.
    pub(crate) fn resource_not_found(&self, message: impl Into<String>) -> RpcError {
        let code = if self.negotiated.is_older() {
            jsonrpc::RESOURCE_NOT_FOUND
        } else {
            jsonrpc::INVALID_PARAMS
        };
        RpcError::new(code, message).with("uri", self.name.as_deref().unwrap_or_default())
    }
}
