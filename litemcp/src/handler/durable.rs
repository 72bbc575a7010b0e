//! What an author says of a durable tool, and what its handler sees of a durable call.

use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;

use super::definition::Guard;
use super::{CallContext, Output, Tool};
use crate::durable::Lease;
use crate::error::ToolError;
use crate::threads::lock;

/// The argument that a retry-safe tool gains.
pub(crate) const KEY_ARGUMENT: &str = "idempotency_key";
/// The argument that a task gains, for clients without the extension.
pub(crate) const RESUME_ARGUMENT: &str = "resume_task";

#[derive(Default)]
pub(crate) struct Durability {
    pub(crate) is_task: bool,
    pub(crate) needs_extension: bool,
    pub(crate) is_retry_safe: bool,
    pub(crate) before_task: Option<Guard>,
}

impl Durability {
    pub(crate) fn has_record(&self) -> bool {
        self.is_task || self.is_retry_safe
    }

    pub(crate) fn can_be_resumed(&self) -> bool {
        self.is_task && !self.needs_extension
    }
}

/// A call's hold on its record.
pub(crate) struct Durable {
    pub(crate) lease: Arc<Lease>,
    /// For a retry-safe call: what [`CallContext::idempotency_key`] gives. What its handler returns is recorded
    /// however late it is, as the call's real outcome.
    pub(crate) key: Option<String>,
    pub(crate) is_task: bool,
    /// Whether a process that finds it lapsed runs it again, though it writes.
    pub(crate) may_write_again: bool,
    /// On a server with middleware: what the handler has given, before the middleware has seen it.
    pub(crate) result: Option<Mutex<Option<Result<Output, ToolError>>>>,
}

impl Durable {
    pub(crate) fn keep_result(&self, result: &Result<Output, ToolError>) {
        self.result.as_ref().inspect(|kept| *lock(kept) = Some(result.clone()));
    }
}

/// Durable calls. `docs/durable.md` in the repository explains them.
impl Tool {
    /// Runs it apart from its request, so that it outlives a disconnect.
    ///
    /// A client with the tasks extension gets a task. Any other gets the result, or after
    /// [`task_patience`](crate::ServerBuilder::task_patience) a retryable `timeout` with the task's id, which
    /// it sends back as the argument `resume_task`. Only its own [`timeout`](Self::timeout) limits it.
    ///
    /// ```
    /// use litemcp::prelude::*;
    ///
    /// let index = Tool::new("index", "Rebuilds the index", |(), ctx| {
    ///     for page in 1..=3 {
    ///         ctx.once(&format!("page {page}"), || Ok(()))?;
    ///         ctx.progress(page, Some(3), "indexing");
    ///     }
    ///     Ok("indexed")
    /// })
    /// .idempotent(true)
    /// .task();
    /// ```
    pub fn task(mut self) -> Self {
        self.0.options.durability.is_task = true;
        self
    }

    /// Like [`task`](Self::task), but a client without the tasks extension is refused.
    pub fn task_required(mut self) -> Self {
        self.0.options.durability.needs_extension = true;
        self.task()
    }

    /// Runs `check` within the request, before a task is made, with the handler's arguments.
    ///
    /// Its error fails the call at once. Its questions are asked before the task exists, and the
    /// handler gets their answers by asking the same ones.
    pub fn before_task<A: DeserializeOwned>(
        mut self,
        check: impl Fn(A, &CallContext) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        let guard: Guard = Box::new(move |arguments, ctx| check(arguments.read()?, ctx));
        self.0.options.durability.before_task = Some(guard);
        self
    }

    /// Gives it the required argument `idempotency_key`. A caller who sends a key again within 24 hours
    /// gets the recorded outcome, and the handler does not run. Serving it needs a [`store`](crate::ServerBuilder::store).
    ///
    /// ```
    /// use litemcp::{prelude::*, testing::Client};
    /// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    ///
    /// static ORDERS: AtomicU32 = AtomicU32::new(0);
    /// let order = Tool::new("order", "Places an order", |(), _| Ok(json!(ORDERS.fetch_add(1, Relaxed))));
    /// let client = Client::new(ServerBuilder::new("shop", "1.0.0").register(order.retry_safe()).build()?);
    ///
    /// for (key, number) in [("a", 0), ("b", 1), ("a", 0)] {
    ///     assert_eq!(client.call::<u32>("order", json!({"idempotency_key": key}))?, number);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn retry_safe(mut self) -> Self {
        self.0.options.durability.is_retry_safe = true;
        self
    }
}

impl CallContext {
    /// The key of a [retry-safe](Tool::retry_safe) call, to pass to a payment API or keep in a unique
    /// column. It is the same in each retry, and differs between servers, callers, tools and arguments.
    ///
    /// It is 32 hexadecimal digits, and not the text that the client has sent.
    pub fn idempotency_key(&self) -> Option<&str> {
        self.durable.get()?.key.as_deref()
    }
}
