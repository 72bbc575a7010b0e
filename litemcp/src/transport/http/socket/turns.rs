//! Has the threads of connections take turns on a core.
//!
//! The system lets a thread whose client is quick keep its core for milliseconds, and gives the thread
//! that accepts no more time than any of hundreds of others.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::threads::{lock, wait_while};

/// While so many new connections are waiting for their threads, the open ones pause (accept back-pressure).
const BACKLOG: usize = 8;
/// So that a flood of new connections does not stop the open ones.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
/// Two yields in a row that give other work this much of the core stop the yields for ten times as long.
const LEAST_LOSS_MICROS: u64 = 500;
const LONGEST_PAUSE_MICROS: u64 = 1_000_000;

pub(super) struct Turns {
    epoch: Instant,
    /// The time that all requests have taken.
    served_micros: AtomicU64,
    yields_from_micros: AtomicU64,
    pending: AtomicUsize,
    /// The last new connection found no free permit. No open one pauses then, since that keeps a permit busy.
    pub(super) is_full: AtomicBool,
    waiting: Mutex<()>,
    backlog_cleared: Condvar,
}

/// Stands for a connection until its thread runs.
pub(super) struct PendingConnection {
    turns: Arc<Turns>,
    pub(super) arrived: u64,
}

impl Turns {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            epoch: Instant::now(),
            served_micros: 0.into(),
            yields_from_micros: 0.into(),
            pending: 0.into(),
            is_full: false.into(),
            waiting: Mutex::default(),
            backlog_cleared: Condvar::new(),
        })
    }

    /// Microseconds since the server was made.
    pub(super) fn clock(&self) -> u64 {
        u64::try_from(self.epoch.elapsed().as_micros()).unwrap_or(0)
    }

    /// For a thread that has answered the request that came at `began`. On a core that nobody else wants,
    /// it returns at once.
    pub(super) fn pass(&self, began: u64) {
        let now = self.clock();
        let has_backlog = || self.pending.load(Relaxed) >= BACKLOG && !self.is_full.load(Relaxed);
        self.served_micros.fetch_add(now.saturating_sub(began), Relaxed);
        if has_backlog() {
            drop(wait_while(&self.backlog_cleared, lock(&self.waiting), LONGEST_WAIT, |()| {
                has_backlog()
            }));
        } else if now >= self.yields_from_micros.load(Relaxed) {
            self.yield_core(now);
        }
    }

    /// A thread that computes, in this process or another, would get a whole time slice for each request.
    fn yield_core(&self, now: u64) {
        let served = self.served_micros.load(Relaxed);
        thread::yield_now();
        let (back, served) = (self.clock(), self.served_micros.load(Relaxed).wrapping_sub(served));
        // A request takes up to as long again in the system as here.
        let loss = back.saturating_sub(now).saturating_sub(served.saturating_mul(2));
        // All who were yielding see the same loss, and the first of them deals with it.
        let since_last = now.checked_sub(self.yields_from_micros.load(Relaxed));
        if let Some(since_last) = since_last.filter(|_| loss >= LEAST_LOSS_MICROS) {
            let pause = if since_last < loss { (10 * loss).min(LONGEST_PAUSE_MICROS) } else { 0 };
            self.yields_from_micros.store(back + pause, Relaxed);
        }
    }

    pub(super) fn arrive(self: &Arc<Self>) -> PendingConnection {
        self.pending.fetch_add(1, Relaxed);
        PendingConnection { turns: Arc::clone(self), arrived: self.clock() }
    }
}

impl Drop for PendingConnection {
    fn drop(&mut self) {
        if self.turns.pending.fetch_sub(1, Relaxed) == BACKLOG {
            drop(lock(&self.turns.waiting));
            self.turns.backlog_cleared.notify_all();
        }
    }
}
