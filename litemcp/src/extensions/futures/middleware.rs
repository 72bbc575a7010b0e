//! `async` middleware.

use std::future::poll_fn;
use std::task::Poll;

use super::block_on::drive;
use super::handler::AsyncHandler;
use crate::dispatch::call::{FutureOutput, Middleware};
use crate::dispatch::{Call, Next};
use crate::error::ToolError;
use crate::handler::Output;
use crate::threads::catch;

pub(crate) struct AsyncMiddleware<F>(pub(crate) F);

impl<F: AsyncFn(&Call<'_>, Next<'_>) -> Result<Output, ToolError> + Send + Sync> Middleware
    for AsyncMiddleware<F>
{
    fn run(&self, call: &Call<'_>, next: Next<'_>) -> Result<Output, ToolError> {
        drive(call.context, self.0(call, next))
    }

    fn start<'c>(&'c self, call: &'c Call<'c>, next: Next<'c>) -> Option<FutureOutput<'c>> {
        Some(Box::pin(self.0(call, next)))
    }
}

impl Next<'_> {
    /// [`run`](Self::run), for [`around_async`](crate::ServerBuilder::around_async).
    ///
    /// Dropping this future, as a timeout does, drops an `async` handler and rolls its transaction back.
    /// A plain handler, plain middleware, and the making of a value for the call each run to their end within one poll.
    pub async fn run_async(self, call: &Call<'_>) -> Result<Output, ToolError> {
        let Some((first, rest)) = self.rest.split_first() else {
            return match call.entry.definition.options.extensions.get::<AsyncHandler>() {
                Some(handler) if !call.is_replay && call.context.result_of_key().is_none() => {
                    handler.run(call).await
                }
                _ => self.run(call),
            };
        };
        let Some(mut future) = first.start(call, Self { rest, ..self }) else {
            return self.run(call);
        };
        let poll = poll_fn(|cx| {
            catch(|| future.as_mut().poll(cx)).unwrap_or_else(|panic| Poll::Ready(Err(panic)))
        });
        poll.await.map_err(|error| call.context.with_safe_policy(error))
    }
}
