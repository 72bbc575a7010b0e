//! An `async fn` handler. It is a plain one that blocks on its future, and `async` middleware can have the future itself.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use super::block_on::{block_on, unless_given_up};
use crate::dispatch::Call;
use crate::dispatch::call::run::Attempt;
use crate::dispatch::call::{FutureOutput, unfinished};
use crate::error::ToolError;
use crate::handler::{Arguments, CallContext, Definition, Kind, Output};

trait Start: Send + Sync {
    fn start<'c>(&'c self, arguments: Arguments<'c>, ctx: &'c Arc<CallContext>)
    -> FutureOutput<'c>;
}

impl<F: AsyncFn(Arguments<'_>, &Arc<CallContext>) -> Result<Output, ToolError> + Send + Sync> Start
    for F
{
    fn start<'c>(
        &'c self,
        arguments: Arguments<'c>,
        ctx: &'c Arc<CallContext>,
    ) -> FutureOutput<'c> {
        Box::pin(self(arguments, ctx))
    }
}

pub(super) struct AsyncHandler(Arc<dyn Start>);

pub(crate) fn async_tool(
    name: String,
    handler: impl AsyncFn(Arguments<'_>, &Arc<CallContext>) -> Result<Output, ToolError>
    + Send
    + Sync
    + 'static,
) -> Definition {
    AsyncHandler(Arc::new(handler)).into_definition(name)
}

impl AsyncHandler {
    fn into_definition(self, name: String) -> Definition {
        let own = Arc::clone(&self.0);
        let mut definition = Definition::new(
            Kind::Tool,
            name,
            Box::new(move |arguments, ctx| block_on(ctx, own.start(arguments, ctx))),
        );
        definition.options.signature.is_async = true;
        definition.options.extensions.insert(self);
        definition
    }

    pub(super) async fn run(&self, call: &Call<'_>) -> Result<Output, ToolError> {
        let mut running = Running { call, attempt: Attempt::start(call), is_finished: false };
        let returned = loop {
            let attempt = &running.attempt;
            let mut future = self.0.start(attempt.arguments(), call.context);
            let poll = poll_fn(|cx| {
                attempt
                    .inside(|| future.as_mut().poll(cx))
                    .unwrap_or_else(|panic| Poll::Ready(Err(panic)))
            });
            if let Some(returned) = attempt.conclude(unless_given_up(call.context, poll).await) {
                break returned;
            }
        };
        running.is_finished = true;
        running.attempt.finish(returned)
    }
}

/// A handler that middleware drops has failed, so its transaction is rolled back.
struct Running<'r> {
    call: &'r Call<'r>,
    attempt: Attempt<'r>,
    is_finished: bool,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if !self.is_finished {
            let error = unfinished(self.call.entry, self.call.context);
            self.attempt.conclude(Err(error.clone()));
            let _ = self.attempt.finish(Err(error));
        }
    }
}
