//! Runs an `async fn` handler on its request's own thread, with Tokio's timers and sockets.
//!
//! The runtime only drives I/O. So a future need not be `Send`, a handler that blocks stalls no
//! other, and every time limit works as it does for a plain function.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::error::ToolError;
use crate::handler::CallContext;
use crate::threads::tokio;

/// How soon a waiting future is dropped once it is cancelled.
const CANCELLATION_INTERVAL: Duration = Duration::from_millis(50);

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Drops the future if the call is cancelled first.
pub fn block_on<F: Future>(ctx: &CallContext, future: F) -> Result<F::Output, ToolError> {
    let _entered = match ctx.shared.as_ref().and_then(|shared| shared.states.get()) {
        Some(tokio::BuiltIn(handle)) => handle.enter(),
        None => tokio::own()?.enter(),
    };
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Ok(output);
        }
        let left =
            ctx.deadline().and_then(|deadline| deadline.checked_duration_since(Instant::now()));
        thread::park_timeout(left.unwrap_or(Duration::MAX).min(CANCELLATION_INTERVAL));
        if is_given_up(ctx) {
            return Err("the call was cancelled".into());
        }
    }
}

fn is_given_up(ctx: &CallContext) -> bool {
    if let Some(owner) = ctx.owner.get().filter(|owner| owner.takes_late_result()) {
        // Dropping the future leaves the outcome unknown, so it gets time to come to its own end.
        const GRACE: Duration = Duration::from_secs(60);
        if ctx.is_shutting_down() || ctx.deadline.is_some_and(|deadline| deadline.elapsed() > GRACE)
        {
            owner.abandon();
        }
        return owner.has_cancelled();
    }
    // A write that is dropped between two of its steps stays half done, which no client may cause.
    (ctx.is_idempotent || ctx.is_interrupted()) && ctx.is_cancelled()
}
