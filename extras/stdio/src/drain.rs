//! Finishes what was read before the end.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use litemcp::ServerCore;
use litemcp::server::Session;

use crate::connection::Wire;

/// What cancelled calls get to clean up. Hosts kill a server that takes 2 seconds to exit.
const CLEAN_UP: Duration = Duration::from_secs(1);
/// The time to answer for the calls that a shutdown has cut off.
const LAST_REPLIES: Duration = Duration::from_millis(200);
/// No event tells that the host has gone.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub(crate) struct Drain<'d> {
    pub(crate) server: &'d ServerCore,
    pub(crate) session: &'d Session,
    pub(crate) wire: &'d Wire,
}

impl Drain<'_> {
    pub(crate) fn run(&self) {
        let Self { server, session, wire: Wire { turns, output, .. } } = *self;
        let started = Instant::now();
        let left = || server.drain_timeout().saturating_sub(started.elapsed());

        // A server that is shutting down starts no task, so the calls that were read come first.
        let has_calls = || turns.is_admitting() || session.unanswered_calls() > 0;
        wait_while(|| has_calls() && !self.cancel_if_unwanted() && !left().is_zero());

        let (shutdown_began, limit) = (Instant::now(), left().max(CLEAN_UP));
        self.await_writers(limit);

        // What still runs is read-only, or past the deadline.
        let clean_up = limit.saturating_sub(shutdown_began.elapsed()).min(CLEAN_UP);
        server.shutdown_within(clean_up);
        let until = Instant::now() + clean_up + LAST_REPLIES;
        wait_while(|| (turns.is_serving() || has_calls()) && Instant::now() < until);

        // Past the deadline, only a host that keeps taking the output is waited for.
        let (mut writes, mut moved_at) = (output.writes(), Instant::now());
        wait_while(|| {
            if std::mem::replace(&mut writes, output.writes()) != writes {
                moved_at = Instant::now();
            }
            let has_time = !left().is_zero() && !self.wire.is_interrupted.load(Relaxed);
            !output.is_flushed()
                && !output.has_lost_reader()
                && (has_time || moved_at.elapsed() < CLEAN_UP)
        });
    }

    /// The server waits for them on another thread, while this one watches for a reason to cancel.
    fn await_writers(&self, limit: Duration) {
        let shut_down = || self.server.shutdown_within(limit);
        let mut has_cancelled = self.cancel_if_unwanted();
        thread::scope(|scope| match thread::Builder::new().spawn_scoped(scope, shut_down) {
            Ok(waiting) => wait_while(|| {
                has_cancelled = has_cancelled || self.cancel_if_unwanted();
                !waiting.is_finished()
            }),
            Err(_) => shut_down(),
        });
    }

    /// Cancels the calls after an interruption, or if the host has gone. Says whether it has.
    fn cancel_if_unwanted(&self) -> bool {
        let is_unwanted =
            self.wire.is_interrupted.load(Relaxed) || self.wire.output.has_lost_reader();
        if is_unwanted {
            self.server.cancel_calls();
        }
        is_unwanted
    }
}

fn wait_while(mut is_pending: impl FnMut() -> bool) {
    while is_pending() {
        thread::sleep(POLL_INTERVAL);
    }
}
