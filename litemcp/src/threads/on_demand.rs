use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use super::{catch, lock, wait_while, workers};

/// A background thread that exists only while it has work.
#[derive(Default)]
pub(crate) struct OnDemand(Arc<(Mutex<State>, Condvar)>);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Absent,
    /// The system had no thread for it.
    Deferred,
    Working,
    /// More work has come, which the run that is going on may miss.
    WorkingAgain,
}

impl OnDemand {
    /// Has the thread run `work`, after the run that is going on. It says `false` if the system has no
    /// thread now, and the work then runs once there is one.
    ///
    /// A thread keeps the `work` that has started it, so each call must give the same.
    pub(crate) fn run(&self, work: impl Fn() + Send + 'static) -> bool {
        let (mut state, shared) = (lock(&self.0.0), Arc::clone(&self.0));
        let job = move || {
            loop {
                let _ = catch(&work);
                let mut state = lock(&shared.0);
                if std::mem::take(&mut *state) == State::Working {
                    return shared.1.notify_all();
                }
                *state = State::Working;
            }
        };
        *state = match *state {
            State::Absent if workers::shared().run_or_defer(Box::new(job)) => State::Working,
            State::Absent => State::Deferred,
            State::Deferred if !workers::shared().retry_deferred() => State::Deferred,
            _ => State::WorkingAgain,
        };
        *state != State::Deferred
    }

    /// Waits until the thread has ended, but not past `deadline`.
    pub(crate) fn join(&self, deadline: Instant) {
        let patience = deadline.saturating_duration_since(Instant::now());
        drop(wait_while(&self.0.1, lock(&self.0.0), patience, |state| *state != State::Absent));
    }
}
