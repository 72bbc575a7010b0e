//! The way back to a client through the closures of a custom transport.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::Pipe;
use super::requests::Cancelled;
use crate::handler::{Feed, FeedItem, Reply, ReplyKind, ReplySink};
use crate::json::{Json, on_one_line};
use crate::jsonrpc::{Id, RpcError};
use crate::protocol::Revision;
use crate::threads::{lock, wait_while};

/// How soon a subscription that was cancelled gives its thread back.
const CANCELLATION_INTERVAL: Duration = Duration::from_millis(100);
/// How long a reply waits for a notification that is being sent. Waiting longer would defeat the time limit.
const NOTIFICATION_PATIENCE: Duration = Duration::from_millis(100);

type Notify = Box<dyn Fn(&[u8]) + Send + Sync>;
pub(super) type Deliver = Box<dyn FnOnce(&Reply<'_>) + Send>;

#[derive(Default)]
pub(super) struct Callbacks {
    pub(super) notify: Option<Notify>,
    pub(super) is_cancelled: Option<Box<dyn Fn() -> bool + Send + Sync>>,
    pub(super) when_admitted: Option<Box<dyn Fn() + Send + Sync>>,
    /// Present if the message came through a session.
    pub(super) pipe: Option<Arc<Pipe>>,
    cancelled: Cancelled,
    state: Mutex<State>,
    notified: Condvar,
}

#[derive(Default)]
struct State {
    /// Absent once the reply has been sent.
    deliver: Option<Deliver>,
    /// How many threads are sending a notification.
    notifying: usize,
}

impl Callbacks {
    pub(super) fn into_sink(self, deliver: Deliver) -> Arc<dyn ReplySink> {
        lock(&self.state).deliver = Some(deliver);
        Arc::new(self)
    }

    fn leave_session(&self) {
        self.pipe.as_ref().inspect(|pipe| pipe.requests.remove(&self.cancelled));
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if Arc::strong_count(&self.cancelled) > 1 {
            self.leave_session();
        }
    }
}

impl ReplySink for Callbacks {
    fn admit(
        &self,
        id: Option<&Id>,
        method: &str,
        params: Option<Json<'_>>,
    ) -> Result<(), RpcError> {
        if let Some(pipe) = &self.pipe {
            pipe.admit((id, method, params), &self.cancelled)?;
        }
        if id.is_some() && method != "initialize" {
            self.when_admitted.as_ref().inspect(|read_on| read_on());
        }
        Ok(())
    }

    fn agreed_revision(&self) -> Option<Revision> {
        self.pipe.as_ref()?.revision()
    }

    fn can_stream(&self) -> bool {
        self.notify.is_some() || self.pipe.is_some()
    }

    fn notify(&self, message: &[u8], _deadline: Option<Instant>) -> bool {
        let of_session = self.pipe.as_ref().map(|pipe| &*pipe.notify);
        let Some(notify) = self.notify.as_deref().or(of_session).filter(|_| !self.is_gone()) else {
            return true;
        };
        if self.pipe.as_ref().is_some_and(|pipe| !pipe.has_room_for(message)) {
            return false;
        }
        let mut state = lock(&self.state);
        if state.deliver.is_some() {
            state.notifying += 1;
            drop(state);
            notify(&on_one_line(message));
            let mut state = lock(&self.state);
            state.notifying -= 1;
            if state.deliver.is_none() {
                self.notified.notify_one();
            }
        }
        true
    }

    fn connection(&self) -> Option<&dyn Any> {
        Some(&**self.pipe.as_ref()?)
    }

    /// The closures may block, so they run on the thread of the message and on no shared one.
    fn follow(&self, mut feed: Box<dyn Feed>) {
        while !self.is_gone() {
            match feed.next() {
                Some(FeedItem::Notification(message)) => {
                    self.notify(message.as_bytes(), None);
                }
                Some(FeedItem::End(None)) => return,
                Some(FeedItem::End(Some(reply))) => {
                    let (kind, revision) = (ReplyKind::Success, Revision::July2026);
                    return self.reply(&Reply {
                        bytes: &on_one_line(reply.as_bytes()),
                        kind,
                        revision,
                        claim: None,
                        is_early: false,
                    });
                }
                None => thread::park_timeout(CANCELLATION_INTERVAL),
            }
        }
    }

    fn is_gone(&self) -> bool {
        self.is_cancelled()
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
            || self.is_cancelled.as_ref().is_some_and(|is_cancelled| is_cancelled())
    }

    fn reply(&self, reply: &Reply<'_>) {
        let mut state = lock(&self.state);
        let deliver = state.deliver.take();
        if state.notifying > 0 {
            state = wait_while(&self.notified, state, NOTIFICATION_PATIENCE, |state| {
                state.notifying > 0
            });
        }
        drop(state);
        if let Some(deliver) = deliver.filter(|_| !reply.bytes.is_empty() && !self.is_gone()) {
            deliver(reply);
        }
        self.leave_session();
    }

    fn shares_its_thread(&self) -> bool {
        false
    }
}
