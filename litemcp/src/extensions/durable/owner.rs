//! A running call's hold on its record.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::Lease;
use crate::error::ToolError;
use crate::extensions::elicitation::Checkpoint;
use crate::handler::{CallContext, Output, Owner};
use crate::threads::lock;

pub(crate) struct Durable {
    pub(crate) lease: Arc<Lease>,
    /// For a retry-safe call: what [`CallContext::idempotency_key`] gives.
    pub(crate) key: Option<String>,
    pub(crate) is_task: bool,
    /// Whether an earlier run has left the call unfinished.
    pub(crate) is_resumed: bool,
    /// Whether a process that finds it lapsed runs it again, though it writes.
    pub(crate) may_write_again: bool,
    /// On a server with middleware: what the handler has given, before the middleware has seen it.
    pub(crate) result: Mutex<Option<Result<Output, ToolError>>>,
}

impl Durable {
    pub(crate) fn take_over(self, context: &CallContext) {
        context.owner.get_or_init(|| Box::new(self));
        context.extensions.insert(Checkpoint(|context, step| {
            Self::of(context).map_or(Ok(()), |own| own.lease.keep_step(&step))
        }));
    }

    pub(crate) fn of(context: &CallContext) -> Option<&Self> {
        (&**context.owner.get()? as &dyn Any).downcast_ref()
    }
}

impl Owner for Durable {
    fn has_cancelled(&self) -> bool {
        self.lease.is_lost()
    }

    fn has_key(&self) -> bool {
        self.key.is_some()
    }

    fn is_detached(&self) -> bool {
        self.is_task
    }

    fn progress(&self, done: u64, total: Option<u64>, message: &str) {
        self.lease.report(done, total, message);
    }

    fn keep(&self, result: &Result<Output, ToolError>) {
        *lock(&self.result) = Some(result.clone());
    }

    fn kept(&self) -> Option<Result<Output, ToolError>> {
        lock(&self.result).clone()
    }

    fn before_commit(&self, context: &CallContext) -> Result<(), ToolError> {
        if !self.may_write_again {
            return Ok(());
        }
        self.lease.announce_commit(context.has_uncommitted_steps())
    }

    fn abandon(&self) {
        self.lease.give_up();
    }
}

impl CallContext {
    /// The key of a [retry-safe](crate::server::Tool::retry_safe) call, to pass to a payment API or keep in a unique
    /// column. It is the same in each retry, and differs between servers, callers, tools and arguments.
    ///
    /// It is 32 hexadecimal digits, and not the text that the client has sent.
    pub fn idempotency_key(&self) -> Option<&str> {
        Durable::of(self)?.key.as_deref()
    }
}
