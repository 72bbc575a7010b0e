//! Finds the Tokio runtime that user code runs in, and avoids blocking the one that the caller is in.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Release};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Wake, Waker};
use std::thread::{self, Thread};

use tokio::runtime::{Builder, EnterGuard, Handle, RuntimeFlavor};
use tokio::sync::oneshot;

use super::{catch, workers};
use crate::error::ToolError;

/// The runtime that a server was built in, if that has threads of its own.
#[derive(Default)]
pub(crate) struct Runtime(Option<Handle>);

impl Runtime {
    pub(crate) fn of_this_thread() -> Self {
        Self(multi_threaded())
    }

    /// For a thread that blocks while it serves. The threads that it starts inherit the runtime.
    pub(crate) fn enter(&self) -> Option<EnterGuard<'_>> {
        self.enter_if_built_in_one()
            .or_else(|| multi_threaded().is_none().then(|| own().map(Handle::enter))?)
    }

    pub(crate) fn enter_if_built_in_one(&self) -> Option<EnterGuard<'_>> {
        self.0.as_ref().map(Handle::enter)
    }
}

/// The caller's runtime, if it keeps running while the caller's thread is blocked.
fn multi_threaded() -> Option<Handle> {
    Handle::try_current()
        .ok()
        .filter(|handle| handle.runtime_flavor() == RuntimeFlavor::MultiThread)
}

/// The runtime for a server that has no other. It is started on first use.
fn own() -> Option<&'static Handle> {
    static RUNTIME: OnceLock<Option<tokio::runtime::Runtime>> = OnceLock::new();
    let start = || Builder::new_multi_thread().thread_name("litemcp-io").enable_all().build().ok();
    RUNTIME.get_or_init(start).as_ref().map(tokio::runtime::Runtime::handle)
}

pub(crate) fn is_in_runtime() -> bool {
    Handle::try_current().is_ok()
}

/// Whether this thread is the only one that runs the tasks, timers and sockets of its runtime.
pub(crate) fn is_only_worker() -> bool {
    Handle::try_current().is_ok_and(|handle| handle.metrics().num_workers() == 1) && is_worker()
}

/// Whether blocking this thread stops tasks that have been spawned.
pub(crate) fn would_stop_tasks() -> bool {
    let own = usize::from(tokio::task::try_id().is_some());
    multi_threaded().is_none()
        && is_only_worker()
        && Handle::current().metrics().num_alive_tasks() > own
}

/// Tokio has no function for this. But only a worker puts off the wake-up of a future that yields.
fn is_worker() -> bool {
    let signal = Signal::for_this_thread();
    let _pending = pin!(tokio::task::yield_now())
        .poll(&mut Context::from_waker(&Waker::from(Arc::clone(&signal))));
    !signal.take()
}

/// Whether the runtime goes on while this thread is in [`blocking`].
pub(crate) fn can_block_in_place() -> bool {
    multi_threaded().is_some()
}

/// Lets the runtime replace this thread first, if it is a worker that a handler may be waiting for.
pub(crate) fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    if multi_threaded().is_some() && is_worker() {
        tokio::task::block_in_place(wait)
    } else {
        wait()
    }
}

/// Wakes a parked thread. It has a flag, since any other wait on that thread may use up the unpark.
pub(crate) struct Signal {
    thread: Thread,
    is_set: AtomicBool,
}

impl Signal {
    pub(crate) fn for_this_thread() -> Arc<Self> {
        Arc::new(Self { thread: thread::current(), is_set: false.into() })
    }

    /// Whether it has been woken since the last look.
    pub(crate) fn take(&self) -> bool {
        self.is_set.swap(false, AcqRel)
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.is_set.store(true, Release);
        self.thread.unpark();
    }
}

/// Runs `work` on another thread, in this one's runtime and span. A runtime would wait for one of its own as it ends.
pub(crate) async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, ToolError> {
    let (sender, result) = oneshot::channel();
    let job = workers::in_current_span(Box::new(move || _ = sender.send(catch(work))));
    workers::shared().run(job).map_err(|_| ToolError::out_of_threads())?;
    result.await.map_err(ToolError::opaque)?
}

/// Waits for `work`. It calls `stop` when `signal` is ready, or else when it is dropped.
pub(crate) async fn stop_when<T>(
    work: impl Future<Output = T>,
    signal: impl Future,
    stop: impl Fn(),
) -> T {
    struct OnDrop<F: Fn()>(F);

    impl<F: Fn()> Drop for OnDrop<F> {
        fn drop(&mut self) {
            self.0();
        }
    }

    let (mut work, mut signal, mut guard) = (pin!(work), pin!(signal), Some(OnDrop(stop)));
    poll_fn(|cx| {
        guard.take_if(|_| signal.as_mut().poll(cx).is_ready());
        work.as_mut().poll(cx)
    })
    .await
}
