//! The clock of a shutdown.

use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use crate::threads::lock;

/// Unset until a shutdown begins. A later shutdown can only bring its times forward.
#[derive(Default)]
pub(crate) struct Drain(OnceLock<Mutex<Times>>);

#[derive(Clone, Copy)]
struct Times {
    /// From then on, no call starts, and each that runs is cancelled.
    cancel_at: Instant,
    /// Then the calls that still run are answered for, and no longer waited for.
    deadline: Instant,
}

impl Drain {
    /// Gives the deadline that now holds.
    pub(crate) fn end_by(&self, cancel_at: Instant, deadline: Instant) -> Instant {
        let mut times = lock(self.0.get_or_init(|| Mutex::new(Times { cancel_at, deadline })));
        times.cancel_at = times.cancel_at.min(cancel_at);
        times.deadline = times.deadline.min(deadline);
        times.deadline
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        Some(lock(self.0.get()?).deadline)
    }

    pub(crate) fn is_cancelling_calls(&self) -> bool {
        self.0.get().is_some_and(|times| Instant::now() >= lock(times).cancel_at)
    }
}
