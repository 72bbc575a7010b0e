//! Tells the `on_call` hooks what became of each message, without making replies wait for them.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use super::event::{CallEvent, CallStatus};
use super::fault_log::FaultLog;
use crate::access::Caller;
use crate::error::ToolError;
use crate::threads::{catch, lock, wait_while, workers};

/// No event is ever dropped. So while this many are waiting, a message reports itself.
const MAX_WAITING: usize = 16_384;

pub(crate) type Observer = Box<dyn Fn(&CallEvent<'_>) + Send + Sync>;

/// A [`CallEvent`] that owns its parts, and so can wait.
pub(super) struct Report {
    pub(super) method: String,
    pub(super) name: Option<String>,
    pub(super) status: CallStatus,
    pub(super) duration: Duration,
    pub(super) error: Option<ToolError>,
    pub(super) caller: Option<Caller>,
    #[cfg(feature = "tracing")]
    pub(super) span: tracing::Span,
}

pub(crate) struct Observers {
    hooks: Vec<Observer>,
    log: FaultLog,
    queue: Mutex<Queue>,
    emptied: Condvar,
}

#[derive(Default)]
struct Queue {
    reports: VecDeque<Report>,
    /// One thread at a time works through the reports, which keeps them in order.
    has_thread: bool,
}

impl Observers {
    pub(super) fn new(hooks: Vec<Observer>) -> Arc<Self> {
        Arc::new(Self {
            hooks,
            log: FaultLog::default(),
            queue: Mutex::default(),
            emptied: Condvar::new(),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hooks.is_empty()
    }

    /// Logs the error if it is the server's own, and there is no hook to see it.
    pub(crate) fn log(&self, subject: &dyn Fn() -> String, error: &ToolError) {
        if self.is_empty() {
            let _ = catch(|| self.log.note(subject, error));
        }
    }

    /// Reports a failure that belongs to no message. The hooks get it with an empty method.
    pub(crate) fn failed_apart(
        self: &Arc<Self>,
        (subject, status): (&str, CallStatus),
        error: &ToolError,
        duration: Duration,
    ) {
        if self.is_empty() {
            return self.log(&|| subject.to_owned(), error);
        }
        self.tell_later(Report {
            method: String::new(),
            name: None,
            status,
            duration,
            error: Some(error.clone()),
            caller: None,
            #[cfg(feature = "tracing")]
            span: tracing::Span::none(),
        });
    }

    /// Runs the hooks on this thread.
    pub(super) fn tell_now(&self, report: &Report) {
        #[cfg(feature = "tracing")]
        let _entered = report.span.enter();
        let event = CallEvent {
            method: &report.method,
            name: report.name.as_deref(),
            status: report.status,
            duration: report.duration,
            error: report.error.as_ref(),
            caller: report.caller.as_ref(),
        };
        for hook in &self.hooks {
            let _ = catch(|| hook(&event));
        }
    }

    /// Has another thread run the hooks.
    pub(super) fn tell_later(self: &Arc<Self>, report: Report) {
        let mut queue = lock(&self.queue);
        if !queue.has_thread {
            let this = Arc::clone(self);
            queue.has_thread =
                workers::shared().run(Box::new(move || this.work_through_queue())).is_ok();
        }
        if queue.has_thread && queue.reports.len() < MAX_WAITING {
            queue.reports.push_back(report);
        } else {
            drop(queue);
            self.tell_now(&report);
        }
    }

    /// Waits until the hooks have seen every report, but not past `deadline`.
    pub(crate) fn flush(&self, deadline: Instant) {
        let patience = deadline.saturating_duration_since(Instant::now());
        drop(wait_while(&self.emptied, lock(&self.queue), patience, |queue| queue.has_thread));
    }

    fn work_through_queue(&self) {
        let mut queue = lock(&self.queue);
        while let Some(report) = queue.reports.pop_front() {
            drop(queue);
            // Dropping the report runs the user's code too: that of the caller's data.
            let _ = catch(move || self.tell_now(&report));
            queue = lock(&self.queue);
        }
        queue.reports.shrink_to(16);
        queue.has_thread = false;
        self.emptied.notify_all();
    }
}
