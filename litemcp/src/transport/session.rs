//! A connection of a custom transport that is one client's.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::Incoming;
use super::requests::{Cancelled, Requests};
use crate::access::Caller;
use crate::dispatch::{Dispatcher, Fault};
use crate::error::ToolError;
use crate::handler::{ReplySink, Sender};
use crate::json::Json;
use crate::jsonrpc::{Id, RpcError};
use crate::protocol::Revision;
use crate::threads::{TypeMap, lock};

type Notify = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// One client's connection, such as a pipe, from [`ServerCore::session`](crate::ServerCore::session).
///
/// It follows the client's cancellations, remembers its revision, and bounds its requests and the size of
/// each message. With the feature `elicitation`, a client of a revision before 2026-07-28 is asked questions
/// over it, and hears of changes. It is cheap to clone, and ends when its clones and requests are gone.
///
/// ```
/// use litemcp::prelude::*;
///
/// let server = ServerBuilder::new("demo", "1.0.0").build()?;
/// let print = |message: &[u8]| println!("{}", String::from_utf8_lossy(message));
/// let session = server.session(Some(Caller::new("local")), print);
/// session.receive(br#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}"#).reply_to(print);
/// # Ok::<(), litemcp::error::BuildError>(())
/// ```
#[derive(Clone)]
pub struct Session(Arc<Pipe>);

pub(crate) struct Pipe {
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) caller: Option<Caller>,
    pub(crate) notify: Notify,
    pub(crate) extensions: TypeMap,
    pub(super) requests: Requests,
    revision: Mutex<Option<Revision>>,
    has_input_ended: AtomicBool,
}

impl Session {
    pub(crate) fn new(dispatcher: Arc<Dispatcher>, caller: Option<Caller>, notify: Notify) -> Self {
        let (extensions, requests, revision, has_input_ended) = Default::default();
        Self(Arc::new(Pipe {
            dispatcher,
            caller,
            notify,
            extensions,
            requests,
            revision,
            has_input_ended,
        }))
    }

    /// Like [`ServerCore::receive`](crate::ServerCore::receive), with this session's caller and
    /// notifications. A call that waits for an answer blocks its thread, so that answer must be
    /// received on another.
    ///
    /// A message over [`max_body_bytes`](crate::ServerBuilder::max_body_bytes) is refused, with the id that
    /// is found at its start or in its last 4 KiB. So a transport may cut out the middle of such a message.
    pub fn receive<'m>(&'m self, message: &'m [u8]) -> Incoming<'m> {
        let mut incoming = Incoming::new(&self.0.dispatcher, message, self.0.caller.clone());
        incoming.callbacks.pipe = Some(Arc::clone(&self.0));
        incoming
    }

    /// How many requests have been received, and neither answered nor cancelled. Subscriptions do not count.
    pub fn unanswered_calls(&self) -> usize {
        self.0.requests.unanswered_calls()
    }

    /// Says that the client will send nothing more. Calls that wait for its answer fail, and all others go on.
    pub fn end_input(&self) {
        self.0.has_input_ended.store(true, Relaxed);
    }
}

impl Pipe {
    pub(crate) fn of(sender: &Sender) -> Option<&Self> {
        Self::behind(sender.sink.as_deref()?)
    }

    pub(crate) fn behind(sink: &dyn ReplySink) -> Option<&Self> {
        sink.connection()?.downcast_ref()
    }

    /// Notes what a message means for the others of its session.
    pub(super) fn admit(
        &self,
        (id, method, params): (Option<&Id>, &str, Option<Json<'_>>),
        cancelled: &Cancelled,
    ) -> Result<(), RpcError> {
        let param = |key| params?.get(key);
        match (id, method) {
            (None, "notifications/cancelled") => {
                param("requestId").and_then(Id::read).inspect(|id| self.requests.cancel(id));
            }
            (None, _) => {}
            (Some(_), "initialize") => {
                let asked = param("protocolVersion").and_then(Json::as_str);
                *lock(&self.revision) = Some(Revision::agreed_for(asked));
            }
            (Some(id), _) => self.requests.add(id, method, cancelled)?,
        }
        Ok(())
    }

    /// Sends a message that belongs to no request.
    pub(crate) fn send(&self, message: &[u8]) {
        self.dispatcher.settings.taps.iter().for_each(|tap| tap.sent(message));
        (self.notify)(message);
    }

    pub(super) fn revision(&self) -> Option<Revision> {
        *lock(&self.revision)
    }

    /// Says whether a notification may be sent, and logs one that is too long.
    pub(super) fn has_room_for(&self, message: &[u8]) -> bool {
        let (size, limit) = (message.len(), self.dispatcher.settings.max_line_bytes);
        if size >= limit {
            let why =
                format!("it has {size} bytes, and a line may have {limit} (`max_line_bytes`)");
            self.dispatcher
                .observers
                .fault(&Fault::new("sending a notification", &ToolError::internal(why)));
        }
        size < limit
    }

    pub(crate) fn has_input_ended(&self) -> bool {
        self.has_input_ended.load(Relaxed)
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("caller", &self.0.caller).finish_non_exhaustive()
    }
}
