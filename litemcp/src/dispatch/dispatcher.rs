//! What all messages of one server share.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::observer::Observers;
use super::settings::Settings;
use crate::catalog::Catalog;
use crate::error::io_error;
use crate::handler::Shared;
use crate::json::JsonWriter;
use crate::threads::workers::{self, Workers};
use crate::threads::{Budget, Hooks, TypeMap, Watchdog, deadline_after, tokio};

/// Calls are cancelled for the last quarter of `drain_timeout`, but for no longer than this.
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(5);

/// After the drain deadline, the time for an `async` handler to be dropped, which rolls its transaction back.
const LAST_DROPS: Duration = Duration::from_millis(100);
/// A shutdown polls for the end of handlers, so that no call pays for waking it.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// An extension's part in the start and the end of a server.
pub(crate) trait Lifecycle: Send + Sync {
    /// Why the server must not be offered to clients. It may still be fit for a test.
    fn objection(&self, _dispatcher: &Dispatcher) -> Option<String> {
        None
    }

    fn shutdown(&self, _dispatcher: &Dispatcher) {}

    /// Waits for work that has no connection, but not past `deadline`.
    fn await_end(&self, dispatcher: &Dispatcher, deadline: Instant);
}

pub(crate) struct Dispatcher {
    pub(crate) settings: Settings,
    pub(crate) catalog: Catalog,
    pub(crate) observers: Observers,
    /// Those that the builder has installed. Entries bring others along.
    pub(crate) hooks: Hooks,
    pub(crate) extensions: TypeMap,
    pub(crate) workers: Arc<Workers>,
    pub(crate) request_budget: Arc<Budget>,
    pub(crate) reply_budget: Arc<Budget>,
    pub(crate) shared: Arc<Shared>,
    pub(crate) watchdog: Arc<Watchdog>,
    /// Handlers that are still running though their call has been answered.
    pub(crate) abandoned: AtomicIsize,
    /// Running handlers that are not read-only, whether or not a client waits for them.
    pub(crate) writers: AtomicUsize,
    /// The server's name and version as JSON, which every result repeats.
    pub(crate) server_info: String,
}

impl Dispatcher {
    pub(crate) fn new(settings: Settings, catalog: Catalog, shared: Arc<Shared>) -> Self {
        Self {
            observers: Observers::default(),
            hooks: Hooks::default(),
            extensions: TypeMap::default(),
            catalog,
            workers: settings
                .stack_size
                .map_or_else(|| Arc::clone(workers::shared()), Workers::with_stack_size),
            request_budget: Budget::new("max_total_body_bytes", settings.max_total_body_bytes),
            reply_budget: Budget::new("max_total_reply_bytes", settings.max_total_reply_bytes),
            shared,
            watchdog: Arc::default(),
            abandoned: 0.into(),
            writers: 0.into(),
            server_info: JsonWriter::object_text(|info| {
                info.member("name", &settings.name).member("version", &settings.version);
            }),
            settings,
        }
    }

    pub(crate) fn lifecycles(&self) -> Vec<&'static dyn Lifecycle> {
        self.hooks.all().chain(self.catalog.snapshot().history.hooks.all()).collect()
    }

    /// Ends the subscriptions, and starts the clock for the calls. It gives the time at which those
    /// that still run will be answered for.
    pub(crate) fn shutdown(&self) -> Instant {
        self.shutdown_within(self.settings.drain_timeout)
    }

    pub(crate) fn shutdown_within(&self, limit: Duration) -> Instant {
        self.drain(limit, (limit / 4).min(LONGEST_CLEAN_UP))
    }

    pub(crate) fn cancel_calls(&self) -> Instant {
        self.drain(self.settings.drain_timeout, self.settings.drain_timeout)
    }

    /// Calls have `limit` to finish, and are cancelled for the last `clean_up` of it.
    fn drain(&self, limit: Duration, clean_up: Duration) -> Instant {
        let now = Instant::now();
        let cancel_at = deadline_after(now, limit.saturating_sub(clean_up));
        let deadline = self.shared.drain.end_by(cancel_at, deadline_after(now, limit));
        self.watchdog.set_last_deadline(deadline);
        self.catalog.listeners().end_all();
        self.lifecycles().iter().for_each(|extension| extension.shutdown(self));
        deadline
    }

    /// Blocking a runtime's only worker would stop every pool and client that was made in it.
    pub(crate) fn check_may_block(&self) -> io::Result<()> {
        if tokio::is_only_worker() && self.catalog.is_async() {
            let why = "serving here would block this single-threaded Tokio runtime; use the multi-threaded runtime, or `serve_async(..).await`";
            return Err(io_error(io::ErrorKind::Other, why.to_owned()));
        }
        Ok(())
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.shared.drain.deadline().is_some()
    }

    pub(crate) fn has_writers(&self) -> bool {
        self.writers.load(SeqCst) > 0
    }

    /// Waits while `is_pending`, until `limit` or just past the drain deadline, which may be brought forward meanwhile.
    pub(crate) fn wait_while(&self, limit: Instant, is_pending: &dyn Fn() -> bool) {
        let until =
            || self.shared.drain.deadline().map_or(limit, |end| end.min(limit) + LAST_DROPS);
        while is_pending() && Instant::now() < until() {
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Waits for the handlers that may write, and then for the extensions.
    pub(crate) fn await_end(&self, deadline: Instant) {
        self.wait_while(deadline, &|| self.has_writers());
        self.await_extensions(deadline);
    }

    /// The extension that was installed first is waited for last, since others may still give it work.
    pub(crate) fn await_extensions(&self, deadline: Instant) {
        self.lifecycles().iter().rev().for_each(|extension| extension.await_end(self, deadline));
    }
}
