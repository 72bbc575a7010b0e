//! The requests of a [`Session`](super::Session) whose replies its client is waiting for.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::jsonrpc::{INTERNAL_ERROR, Id, RpcError};
use crate::threads::{lock, wait_while};

/// As many as HTTP has connections by default. One handler gets half, by `max_calls_per_handler`.
const MAX_AWAITED: usize = 1024;
/// With this many awaited, the next waits for one to end, so that a burst is slowed down and not refused.
const BURST: usize = 256;
/// If none ends for this long, they may be hung, and the next must not wait for them.
const PATIENCE: Duration = Duration::from_secs(1);

/// Set once the client has cancelled the request. Its address identifies the request.
pub(super) type Cancelled = Arc<AtomicBool>;

struct Awaited {
    id: Id,
    is_subscription: bool,
    cancelled: Cancelled,
}

#[derive(Default)]
pub(super) struct Requests {
    state: Mutex<State>,
    has_room: Condvar,
}

#[derive(Default)]
struct State {
    awaited: Vec<Awaited>,
    /// Whether a request has waited in vain, and there have been at least [`BURST`] ever since.
    is_stalled: bool,
}

impl Requests {
    pub(super) fn add(&self, id: &Id, method: &str, cancelled: &Cancelled) -> Result<(), RpcError> {
        let mut state = lock(&self.state);
        if state.awaited.len() >= BURST && !state.is_stalled {
            state =
                wait_while(&self.has_room, state, PATIENCE, |state| state.awaited.len() >= BURST);
        }
        state.is_stalled = state.awaited.len() >= BURST;
        // A host takes a server that fails a ping for dead.
        if state.awaited.len() >= MAX_AWAITED && method != "ping" {
            let why =
                format!("{MAX_AWAITED} requests are running already; send this one again later");
            return Err(RpcError::new(INTERNAL_ERROR, why));
        }
        let is_subscription = method == "subscriptions/listen";
        state.awaited.push(Awaited {
            id: id.clone(),
            is_subscription,
            cancelled: Arc::clone(cancelled),
        });
        Ok(())
    }

    pub(super) fn remove(&self, request: &Cancelled) {
        self.retain(&|other| !Arc::ptr_eq(&other.cancelled, request));
    }

    pub(super) fn cancel(&self, id: &Id) {
        self.retain(&|request| {
            request.cancelled.fetch_or(request.id == *id, Relaxed);
            request.id != *id
        });
    }

    fn retain(&self, stays: &dyn Fn(&Awaited) -> bool) {
        let mut state = lock(&self.state);
        if state.awaited.len() >= BURST {
            self.has_room.notify_all();
        }
        state.awaited.retain(stays);
    }

    pub(super) fn unanswered_calls(&self) -> usize {
        lock(&self.state).awaited.iter().filter(|request| !request.is_subscription).count()
    }
}
