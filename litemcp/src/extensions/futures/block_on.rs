//! Polls a future until it is ready, or no longer wanted.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::ToolError;
use crate::handler::CallContext;
use crate::threads::tokio::Signal;

/// How soon a waiting future is dropped once its client has left. Each look costs system calls.
const CANCELLATION_INTERVAL: Duration = Duration::from_millis(50);
/// Dropping a retry-safe call leaves its outcome unknown, so it gets this long after its deadline.
const GRACE: Duration = Duration::from_secs(60);

/// In a call's context, it says that no future of the call may go on.
struct GivenUp;

/// Drops the future if the call is given up first.
pub(crate) fn block_on<T>(
    ctx: &CallContext,
    future: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    if ctx.is_preview {
        return Err(given_up());
    }
    drive(ctx, unless_given_up(ctx, future))
}

pub(super) async fn unless_given_up<T>(
    ctx: &CallContext,
    future: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    let mut future = pin!(future);
    poll_fn(|cx| match ctx.extensions.get() {
        Some(GivenUp) => Poll::Ready(Err(given_up())),
        None => future.as_mut().poll(cx),
    })
    .await
}

/// Once the call is given up, it polls one last time, so that middleware gets the handler's error.
pub(super) fn drive<T>(
    ctx: &CallContext,
    future: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    let _entered = ctx.shared.as_ref().map(|shared| shared.runtime.enter_if_built_in_one());
    let (signal, mut future) = (Signal::for_this_thread(), pin!(future));
    let (waker, mut next_look) =
        (Waker::from(Arc::clone(&signal)), Instant::now() + CANCELLATION_INTERVAL);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending if ctx.extensions.get::<GivenUp>().is_some() => return Err(given_up()),
            Poll::Pending => {}
        }
        loop {
            let (is_woken, now) = (signal.take(), Instant::now());
            let may_look = now >= next_look;
            if may_look {
                next_look = now + CANCELLATION_INTERVAL;
            }
            if must_stop(ctx, may_look) {
                ctx.extensions.insert(GivenUp);
            } else if !is_woken {
                let wake_at = ctx
                    .deadline
                    .filter(|deadline| *deadline > now)
                    .map_or(next_look, |deadline| deadline.min(next_look));
                thread::park_timeout(wake_at - now);
                continue;
            }
            break;
        }
    }
}

fn must_stop(ctx: &CallContext, looks_for_client: bool) -> bool {
    // A write that is dropped between two of its steps stays half done. So no client can cause that, and a
    // shutdown does only at its very end.
    let drain_deadline = ctx.shared.as_ref().and_then(|shared| shared.drain.deadline());
    let is_shut_down = drain_deadline.is_some_and(|deadline| Instant::now() >= deadline)
        || (ctx.hints.is_read_only() && ctx.is_shutting_down());
    if let Some(owner) = ctx.owner.get().filter(|owner| owner.has_key()) {
        if is_shut_down || ctx.deadline.is_some_and(|deadline| deadline.elapsed() > GRACE) {
            owner.abandon();
        }
        return owner.has_cancelled();
    }
    let is_unwanted = looks_for_client && ctx.hints.is_idempotent() && ctx.has_client_given_up();
    (is_shut_down || is_unwanted || ctx.is_overdue() || ctx.is_cancelled_by_owner())
        && ctx.is_cancelled()
}

fn given_up() -> ToolError {
    ToolError::timeout("it was stopped, since it took too long or was cancelled").converted()
}
