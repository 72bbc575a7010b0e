//! Tells the `on_call` hooks what became of each message, without making replies wait for them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::CallEvent;
use crate::access::Caller;
use crate::dispatch::{
    AfterReply, CallStatus, Dispatcher, Ended, Fault, Lifecycle, Observer, Scope,
};
use crate::error::ToolError;
use crate::text::fit_for_log;
use crate::threads::{OnDemand, catch, lock};

/// No event is ever dropped. So while this many are waiting, a message reports itself.
const MAX_WAITING: usize = 16_384;

pub(crate) type Hook = Box<dyn Fn(&CallEvent<'_>) + Send + Sync>;

/// A [`CallEvent`] that owns its parts, and so can wait.
struct Report {
    method: String,
    name: Option<String>,
    status: CallStatus,
    duration: Duration,
    error: Option<ToolError>,
    caller: Option<Caller>,
    scope: Option<Arc<dyn Scope>>,
}

struct OnCall {
    queue: Arc<Queue>,
    /// One thread works through the reports, which keeps them in order.
    thread: OnDemand,
}

struct Queue {
    hooks: Vec<Hook>,
    reports: Mutex<VecDeque<Report>>,
}

pub(crate) fn install(dispatcher: &mut Dispatcher, hooks: Vec<Hook>) {
    static LIFECYCLE: &dyn Lifecycle = &AwaitReports;
    let queue = Arc::new(Queue { hooks, reports: Mutex::default() });
    let on_call = Arc::new(OnCall { queue, thread: OnDemand::default() });
    dispatcher.observers.0.push(on_call.clone());
    dispatcher.extensions.insert(on_call);
    dispatcher.hooks.add(&LIFECYCLE);
}

impl OnCall {
    fn tell_later(&self, report: Report) {
        let (mut reports, queue) = (lock(&self.queue.reports), Arc::clone(&self.queue));
        if reports.len() < MAX_WAITING && self.thread.run(move || queue.tell_all()) {
            reports.push_back(report);
        } else {
            drop(reports);
            self.queue.tell(&report);
        }
    }
}

impl Queue {
    fn tell(&self, report: &Report) {
        let _entered = report.scope.as_ref().map(|scope| scope.enter());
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

    fn tell_all(&self) {
        let next = || lock(&self.reports).pop_front();
        while let Some(report) = next() {
            // Dropping the report runs the user's code too: that of the caller's data.
            let _ = catch(move || self.tell(&report));
        }
        lock(&self.reports).shrink_to(16);
    }
}

impl Observer for OnCall {
    fn ended(
        &self,
        &Ended { inbound, status, error, has_time, .. }: &Ended<'_>,
    ) -> Option<AfterReply> {
        let report = Report {
            method: fit_for_log(&inbound.method).into_owned(),
            name: inbound.name.as_deref().map(|name| fit_for_log(name).into_owned()),
            status,
            duration: inbound.started.elapsed(),
            error: error.cloned(),
            caller: inbound.caller().cloned(),
            scope: inbound.scope.clone(),
        };
        if has_time {
            let queue = Arc::clone(&self.queue);
            return Some(Box::new(move || queue.tell(&report)));
        }
        // Queued before the reply, so that it comes before the report of the client's next message.
        self.tell_later(report);
        None
    }

    /// The hooks get it with an empty method.
    fn fault(&self, &Fault { error, status, duration, .. }: &Fault<'_>) {
        let Some(status) = status else { return };
        let (method, error) = (String::new(), Some(error.clone()));
        self.tell_later(Report {
            method,
            name: None,
            status,
            duration,
            error,
            caller: None,
            scope: None,
        });
    }
}

struct AwaitReports;

impl Lifecycle for AwaitReports {
    fn await_end(&self, dispatcher: &Dispatcher, deadline: Instant) {
        dispatcher.extensions.get::<Arc<OnCall>>().inspect(|own| own.thread.join(deadline));
    }
}
