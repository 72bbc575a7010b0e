//! What all messages of one server share.

use std::sync::Arc;
use std::sync::atomic::AtomicIsize;
use std::time::{Duration, Instant};

use super::event::CallStatus;
use super::observers::Observers;
use super::settings::Settings;
use crate::catalog::Catalog;
use crate::handler::Shared;
use crate::json::JsonWriter;
use crate::threads::workers::{self, Workers};
use crate::threads::{Budget, Watchdog, deadline_after};

/// Calls are cancelled for the last quarter of `drain_timeout`, but for no longer than this.
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(5);

pub(crate) struct Dispatcher {
    pub(crate) settings: Settings,
    pub(crate) catalog: Catalog,
    pub(crate) observers: Arc<Observers>,
    #[cfg(feature = "metrics")]
    pub(crate) metrics: super::metrics::Metrics,
    pub(crate) workers: Arc<Workers>,
    pub(crate) request_budget: Arc<Budget>,
    pub(super) reply_budget: Arc<Budget>,
    pub(super) shared: Arc<Shared>,
    pub(super) watchdog: Arc<Watchdog>,
    /// Handlers that are still running though their call has been answered.
    pub(super) abandoned: AtomicIsize,
    /// The server's name and version as JSON, which every result repeats.
    pub(super) server_info: String,
    /// The store that it was given, or else one in memory.
    #[cfg(feature = "elicitation")]
    pub(super) storage: Arc<crate::store::Storage>,
    /// Calls that are waiting for an older client's answer.
    #[cfg(feature = "elicitation")]
    pub(super) waiting: std::sync::Mutex<crate::access::Shares>,
    #[cfg(feature = "tasks")]
    pub(crate) calls: crate::durable::Calls,
    #[cfg(feature = "tasks")]
    pub(super) followers: super::methods::Followers,
}

impl Dispatcher {
    pub(crate) fn new(mut settings: Settings, catalog: Catalog, shared: Arc<Shared>) -> Arc<Self> {
        #[cfg(feature = "elicitation")]
        let storage = settings.storage.clone().unwrap_or_else(|| {
            crate::store::Storage::private(Box::new(crate::store::Memory::new()), &settings.name)
        });
        #[cfg(feature = "elicitation")]
        {
            storage.limit_each_caller(settings.max_stored_bytes_per_caller);
            settings.seal.share(settings.storage.clone());
        }
        let observers = Observers::new(std::mem::take(&mut settings.observers));
        if let Some(storage) = &settings.storage {
            let observers = Arc::clone(&observers);
            let _ = storage.on_outage.set(Box::new(move |error| {
                observers.failed_apart(("the store", CallStatus::Failed), error, Duration::ZERO);
            }));
        }
        Arc::new(Self {
            #[cfg(feature = "tasks")]
            calls: crate::durable::Calls::new(
                Arc::clone(&storage),
                settings.tasks,
                settings.storage.is_some(),
            ),
            #[cfg(feature = "tasks")]
            followers: super::methods::Followers::default(),
            #[cfg(feature = "elicitation")]
            storage,
            #[cfg(feature = "elicitation")]
            waiting: std::sync::Mutex::default(),
            #[cfg(feature = "metrics")]
            metrics: super::metrics::Metrics::new(),
            catalog,
            observers,
            workers: settings
                .stack_size
                .map_or_else(|| Arc::clone(workers::shared()), Workers::with_stack_size),
            request_budget: Budget::new("max_total_body_bytes", settings.max_total_body_bytes),
            reply_budget: Budget::new("max_total_reply_bytes", settings.max_total_reply_bytes),
            shared,
            watchdog: Arc::default(),
            abandoned: 0.into(),
            server_info: JsonWriter::object_text(|info| {
                info.member("name", &settings.name).member("version", &settings.version);
            }),
            settings,
        })
    }

    /// Ends the subscriptions, hands tasks over, and starts the clock for the calls. It gives the time at which those
    /// that still run will be answered for.
    pub(crate) fn shutdown(&self) -> Instant {
        let limit = self.settings.drain_timeout;
        let clean_up = (limit / 4).min(LONGEST_CLEAN_UP);
        let cancel_at = self
            .shared
            .cancel_at
            .get_or_init(|| deadline_after(Instant::now(), limit.saturating_sub(clean_up)));
        let deadline = *cancel_at + clean_up;
        self.watchdog.set_last_deadline(deadline);
        self.catalog.listeners().end_all();
        #[cfg(feature = "tasks")]
        self.calls.hand_over();
        deadline
    }

    #[cfg(any(feature = "tasks", feature = "tower"))]
    pub(crate) fn is_draining(&self) -> bool {
        self.shared.cancel_at.get().is_some()
    }

    /// Waits for the work that has no connection: tasks, and then observers.
    pub(crate) fn await_end(&self, deadline: Instant) {
        #[cfg(feature = "tasks")]
        self.calls.await_end(deadline);
        self.observers.flush(deadline);
    }
}
