//! What an author says of a durable tool.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::arguments::{add_key, add_resume};
use super::{DurableCalls, METHODS};
use crate::catalog::{Entry, Environment, Input, Rules};
use crate::dispatch::Lifecycle;
use crate::dispatch::call::{Layer, RetryAdvice};
use crate::error::ToolError;
use crate::handler::{Arguments, CallContext, Definition, Tool};
use crate::schema::Amend;

/// The argument that a retry-safe tool gains.
pub(crate) const KEY_ARGUMENT: &str = "idempotency_key";
/// The argument that a task gains, for clients without the extension.
pub(crate) const RESUME_ARGUMENT: &str = "resume_task";

type Check = Arc<dyn Fn(Arguments<'_>, &CallContext) -> Result<(), ToolError> + Send + Sync>;

#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(crate) struct Durability {
    pub(crate) is_task: bool,
    pub(crate) needs_extension: bool,
    pub(crate) is_retry_safe: bool,
    /// Whether the schema has an idempotency key that the handler does not know as an argument.
    pub(crate) hides_key: bool,
    pub(crate) before_task: Option<Check>,
}

impl Durability {
    pub(crate) fn of(entry: &Entry) -> &Self {
        entry.definition.options.extensions.get_or_insert_with(Self::default)
    }

    pub(crate) fn can_be_resumed(&self) -> bool {
        self.is_task && !self.needs_extension
    }
}

impl Rules for DurableCalls {
    fn prepare(&self, definition: &mut Definition, environment: &Environment) -> Vec<String> {
        let own: Durability = definition.options.extensions.get().cloned().unwrap_or_default();
        let reads_key = |(input, _): (Input, _)| input.schema.argument(KEY_ARGUMENT).is_some();
        let hides_key =
            own.is_retry_safe && !Input::new(definition, environment).is_ok_and(reads_key);
        let options = &mut *definition.options;
        options.extensions.edit(|own: &mut Durability| own.hides_key = hides_key);
        if own.is_task {
            options.hooks.add(&METHODS);
        }
        let advice = "to get its outcome, call it again with the same `idempotency_key`";
        own.is_retry_safe.then(|| options.extensions.insert(RetryAdvice(advice)));
        options.amendments.extend(own.is_retry_safe.then_some(add_key as Amend));
        options.amendments.extend(own.can_be_resumed().then_some(add_resume as Amend));
        if !options.amendments.is_empty() {
            options.input.get_or_insert_with(|| crate::zod::object().into());
        }
        let is_misplaced = own.before_task.is_some() && !own.is_task;
        Vec::from_iter(is_misplaced.then(|| "it has `before_task`, but is no `task`".to_owned()))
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
    pub fn task(self) -> Self {
        self.durable(|own| own.is_task = true)
    }

    fn durable(mut self, change: impl FnOnce(&mut Durability)) -> Self {
        static RULES: &dyn Rules = &DurableCalls;
        static LAYER: &dyn Layer = &DurableCalls;
        static LIFECYCLE: &dyn Lifecycle = &DurableCalls;
        self.0.options.extensions.edit(change);
        self.0.options.hooks.add(&RULES);
        self.0.options.hooks.add(&LAYER);
        self.0.options.hooks.add(&LIFECYCLE);
        self
    }

    /// Like [`task`](Self::task), but a client without the tasks extension is refused.
    pub fn task_required(self) -> Self {
        self.durable(|own| (own.is_task, own.needs_extension) = (true, true))
    }

    /// Runs `check` within the request, before a task is made, with the handler's arguments.
    ///
    /// Its error fails the call at once. Its questions are asked before the task exists, and the
    /// handler gets their answers by asking the same ones.
    pub fn before_task<A: DeserializeOwned>(
        self,
        check: impl Fn(A, &CallContext) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        let guard: Check = Arc::new(move |arguments, ctx| check(arguments.read()?, ctx));
        self.durable(|own| own.before_task = Some(guard))
    }

    /// Gives it the required argument `idempotency_key`. A caller who sends a key again within 24 hours
    /// gets the recorded outcome, and the handler does not run. Serving it needs a [`store`](crate::ServerBuilder::store).
    ///
    /// ```
    /// use litemcp::{prelude::*, testing::Client};
    /// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    ///
    /// static ORDERS: AtomicU32 = AtomicU32::new(0);
    /// let order = Tool::new("order", "Permits an order", |(), _| Ok(json!(ORDERS.fetch_add(1, Relaxed))));
    /// let client = Client::new(ServerBuilder::new("shop", "1.0.0").register(order.retry_safe()).build()?);
    ///
    /// for (key, number) in [("a", 0), ("b", 1), ("a", 0)] {
    ///     assert_eq!(client.call::<u32>("order", json!({"idempotency_key": key}))?, number);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn retry_safe(self) -> Self {
        self.durable(|own| own.is_retry_safe = true)
    }
}
