//! The threads that connections, late replies and embedded calls run on.
//!
//! A job gets an idle thread or a new one, and waits only if the system has none. Whoever submits jobs
//! bounds their number.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, LazyLock, Mutex};
use std::time::Duration;
use std::{env, thread};

use super::sync::{lock, wait_while};
use super::unwind::catch;
use crate::json::free_spares;

pub(crate) type Job = Box<dyn FnOnce() + Send>;

const IDLE_LIFETIME: Duration = Duration::from_secs(1);
/// That of a main thread on Linux and macOS. Other threads get 2 MiB from Rust.
const STACK_BYTES: usize = 8 << 20;

/// For the library's own jobs, and for the handlers of each server that has no `stack_size`.
static SHARED: LazyLock<Arc<Workers>> = LazyLock::new(|| {
    // Asking for a size would otherwise override this variable.
    let asked = env::var("RUST_MIN_STACK").ok().and_then(|bytes| bytes.parse().ok());
    Workers::with_stack_size(STACK_BYTES.max(asked.unwrap_or(0)))
});

pub(crate) fn shared() -> &'static Arc<Workers> {
    &SHARED
}

/// Runs the job here and now if there is no delay, and otherwise later, on another thread.
pub(crate) fn after(delay: Duration, job: Job) {
    if delay.is_zero() {
        return job();
    }
    shared().run_or_block(Box::new(move || {
        thread::sleep(delay);
        job();
    }));
}

/// Makes a job run in the `tracing` span and under the subscriber of this thread.
pub(crate) fn in_current_span(job: Job) -> Job {
    #[cfg(feature = "tracing")]
    let job: Job = {
        let (span, subscriber) =
            (tracing::Span::current(), tracing::dispatcher::get_default(Clone::clone));
        Box::new(move || tracing::dispatcher::with_default(&subscriber, || span.in_scope(job)))
    };
    job
}

/// Makes a job run with the Tokio runtime of this thread entered.
pub(crate) fn in_current_runtime<'j>(
    job: Box<dyn FnOnce() + Send + 'j>,
) -> Box<dyn FnOnce() + Send + 'j> {
    #[cfg(any(feature = "tokio", feature = "tower"))]
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        return Box::new(move || {
            let _entered = runtime.enter();
            job();
        });
    }
    job
}

pub(crate) struct Workers {
    pool: Mutex<Pool>,
    job_arrived: Condvar,
    pub(crate) stack_size: usize,
}

#[derive(Default)]
struct Pool {
    jobs: VecDeque<Job>,
    /// Jobs for which the system had no thread. They are tried again with each later job.
    deferred: Vec<Job>,
    /// Threads that are waiting for a job, or are about to.
    free: usize,
}

impl Workers {
    pub(crate) fn with_stack_size(stack_size: usize) -> Arc<Self> {
        Arc::new(Self { pool: Mutex::default(), job_arrived: Condvar::new(), stack_size })
    }

    /// Gives the job back if the system has no thread for it. The job runs in this thread's Tokio runtime.
    pub(crate) fn run(self: &Arc<Self>, job: Job) -> Result<(), Job> {
        self.start(in_current_runtime(job))?;
        self.retry_deferred();
        Ok(())
    }

    /// For background work that must not be lost. It says `false` if the system has no thread now, and
    /// the job then runs once there is one.
    pub(crate) fn run_or_defer(self: &Arc<Self>, job: Job) -> bool {
        self.start_or_defer(in_current_runtime(job))
    }

    /// Says whether no job is left waiting for a thread.
    pub(crate) fn retry_deferred(self: &Arc<Self>) -> bool {
        let next = || lock(&self.pool).deferred.pop();
        std::iter::from_fn(next).all(|job| self.start_or_defer(job))
    }

    fn start_or_defer(self: &Arc<Self>, job: Job) -> bool {
        self.start(job).map_err(|job| lock(&self.pool).deferred.push(job)).is_ok()
    }

    fn start(self: &Arc<Self>, job: Job) -> Result<(), Job> {
        let mut pool = lock(&self.pool);
        if pool.free > pool.jobs.len() {
            pool.jobs.push_back(job);
            drop(pool);
            self.job_arrived.notify_one();
            return Ok(());
        }
        drop(pool);
        // It does not go through the pool: many new threads would get that lock one by one, each only
        // when its turn on a core has come.
        let first = Arc::new(Mutex::new(Some(job)));
        let (this, own) = (Arc::clone(self), Arc::clone(&first));
        let builder = thread::Builder::new().name("litemcp".to_owned()).stack_size(self.stack_size);
        match builder.spawn(move || this.work(Self::take(&own))) {
            Ok(_) => Ok(()),
            Err(_) => Self::take(&first).map_or(Ok(()), Err),
        }
    }

    fn take(job: &Mutex<Option<Job>>) -> Option<Job> {
        lock(job).take()
    }

    /// Runs the job on this thread if the system has no other.
    pub(crate) fn run_or_block(self: &Arc<Self>, job: Job) {
        if let Err(job) = self.run(job) {
            let _ = catch(job);
        }
    }

    fn work(&self, mut next: Option<Job>) {
        while let Some(job) = next {
            let _ = catch(job);
            let mut pool = lock(&self.pool);
            let deferred = pool.deferred.pop();
            pool.jobs.extend(deferred);
            pool.free += 1;
            pool = wait_while(&self.job_arrived, pool, IDLE_LIFETIME, |pool| pool.jobs.is_empty());
            pool.free -= 1;
            next = pool.jobs.pop_front();
        }
        // The load has fallen.
        free_spares();
    }
}
