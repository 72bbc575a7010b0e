//! A connection of a custom transport that is one client's, and so a session by itself.

use std::sync::{Arc, Mutex};
use std::{fmt, thread};

use super::OpenSession;
use super::stream::open_stream;
use crate::access::Caller;
use crate::dispatch::Dispatcher;
use crate::handler::{FeedItem, Sender};
use crate::threads::{lock, workers};
use crate::transport::Incoming;

type Notify = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// One client's connection, such as a pipe, from [`ServerCore::session`](crate::ServerCore::session).
///
/// Over it, a client of a revision before 2026-07-28 is asked questions, can cancel, and hears of
/// changes. It is cheap to clone, and ends when its clones and requests are gone.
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

pub(super) struct Pipe {
    dispatcher: Arc<Dispatcher>,
    caller: Option<Caller>,
    notify: Notify,
    /// Present once an older client has initialized.
    id: Mutex<Option<String>>,
}

impl Session {
    pub(crate) fn new(dispatcher: Arc<Dispatcher>, caller: Option<Caller>, notify: Notify) -> Self {
        Self(Arc::new(Pipe { dispatcher, caller, notify, id: Mutex::default() }))
    }

    /// Like [`ServerCore::receive`](crate::ServerCore::receive), with this session's caller and
    /// notifications. A call that waits for an answer blocks its thread, so that answer must be
    /// received on another.
    pub fn receive<'m>(&'m self, message: &'m [u8]) -> Incoming<'m> {
        let notify = Arc::clone(&self.0.notify);
        let mut incoming = Incoming::new(&self.0.dispatcher, message, self.0.caller.clone());
        incoming.connection = Some(self.0.clone());
        incoming.notifications_to(move |message| notify(message))
    }
}

impl Pipe {
    fn end(&self, id: Option<String>) {
        if let Some(own) =
            id.and_then(|id| OpenSession::open(&self.dispatcher, &id, self.caller.as_ref()))
        {
            let _or_its_record_expires = own.end();
        }
    }

    pub(super) fn id(&self) -> Option<String> {
        lock(&self.id).clone()
    }

    pub(super) fn start(&self, id: String) {
        let own = OpenSession::open(&self.dispatcher, &id, self.caller.as_ref());
        let earlier = lock(&self.id).replace(id);
        self.end(earlier);
        let sender = Sender { caller: self.caller.clone(), ..Sender::default() };
        let feed = own.and_then(|own| open_stream(&self.dispatcher, own, &sender).ok());
        let (Some(mut feed), notify) = (feed, Arc::clone(&self.notify)) else { return };
        let _ = workers::shared().run(Box::new(move || {
            loop {
                match feed.next() {
                    Some(FeedItem::Notification(message)) => notify(message.as_bytes()),
                    Some(FeedItem::End(_)) => return,
                    None => thread::park(),
                }
            }
        }));
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.end(self.id());
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("caller", &self.0.caller).finish_non_exhaustive()
    }
}
