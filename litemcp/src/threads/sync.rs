//! Locks that outlive a panic.
//!
//! Some locks are held while user code runs, such as that of a record while a `Store` writes it. Each such call
//! catches its panics, and leaves the locked data whole. So poisoning says nothing, and is ignored.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits while `blocked` holds, but no longer than `timeout`.
pub(crate) fn wait_while<'a, T>(
    signal: &Condvar,
    guard: MutexGuard<'a, T>,
    timeout: Duration,
    blocked: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    signal.wait_timeout_while(guard, timeout, blocked).unwrap_or_else(PoisonError::into_inner).0
}

/// `start + limit`, where a limit such as `Duration::MAX` means "never" and does not overflow.
pub(crate) fn deadline_after(start: Instant, limit: Duration) -> Instant {
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    start + limit.min(CENTURY)
}
