//! The second step: has an invocation run inside the user's middleware.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::invocation::Invocation;
use super::middleware::{Call, Middleware, Next};
use super::outcome::Outcome;
use super::run::{check_output, check_size, run};
use crate::error::ToolError;
use crate::handler::Output;
#[cfg(feature = "elicitation")]
use crate::threads::lock;

pub(super) fn around(invocation: Invocation<'_>) -> Outcome {
    // Tokio would take a future that is polled here for a part of the caller's own task, and put
    // off its wake-ups until that task yields, which it never does.
    #[cfg(feature = "tokio")]
    if invocation.supervision.entry.definition.options.signature.is_async
        && tokio::runtime::Handle::try_current().is_ok()
    {
        return on_another_thread(invocation).unwrap_or_else(Outcome::Error);
    }
    on_this_thread(invocation)
}

fn on_this_thread(Invocation { arguments, uri, supervision, recorded }: Invocation<'_>) -> Outcome {
    let dispatcher = Arc::clone(&supervision.dispatcher);
    let ended = supervision.run(|entry, context| {
        let (uri, json, recorded) = (uri.as_deref(), arguments.root(), recorded.as_ref());
        let call = Call { entry, context, uri, json, arguments: OnceCell::new(), recorded };
        let result = match &dispatcher.settings.middleware[..] {
            [] => run(&call),
            middleware => run_within(middleware, &call),
        };
        // An open question counts whatever was made of the error that stood for it.
        #[cfg(feature = "elicitation")]
        if call.has_open_question() {
            return Ok(Outcome::Questions(Box::new(lock(&context.round).clone())));
        }
        let output = result?;
        let limit = dispatcher.settings.max_result_bytes;
        limit.map_or(Ok(()), |limit| check_size(&output, &call, limit))?;
        Ok(Outcome::Output(output))
    });
    let outcome = ended.result.unwrap_or_else(Outcome::Error);
    if ended.is_answered { Outcome::Interrupted(Box::new(outcome)) } else { outcome }
}

fn run_within(middleware: &[Middleware], call: &Call<'_>) -> Result<Output, ToolError> {
    call.context.per_call.is_in_middleware.store(true, Relaxed);
    #[cfg(feature = "elicitation")]
    if !call.is_replay() {
        lock(&call.context.round).enter_middleware();
    }
    let result = Next { rest: middleware, handler: run }.run(call);
    #[cfg(feature = "elicitation")]
    if !call.is_replay() {
        lock(&call.context.round).leave_middleware()?;
    }
    result.and_then(|output| check_output(&output, call.entry).map(|()| output))
}

#[cfg(feature = "tokio")]
fn on_another_thread(invocation: Invocation<'_>) -> Result<Outcome, ToolError> {
    use crate::threads::tokio::blocking;

    let workers = Arc::clone(&invocation.supervision.dispatcher.workers);
    let invocation = invocation.detach();
    let (done, outcome) = std::sync::mpsc::channel();
    #[cfg(feature = "tracing")]
    let span = tracing::Span::current();
    let job = Box::new(move || {
        #[cfg(feature = "tracing")]
        let _entered = span.enter();
        let _ = done.send(on_this_thread(invocation));
    });
    workers.run(job).map_err(|_| ToolError::out_of_threads())?;
    blocking(|| outcome.recv()).map_err(ToolError::opaque)
}
