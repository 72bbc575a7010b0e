//! The session of an older client whose connection is its own, and so needs no header.

use std::sync::{Arc, Mutex};
use std::thread;

use super::OpenSession;
use super::stream::open_stream;
use crate::access::Caller;
use crate::dispatch::Dispatcher;
use crate::handler::{FeedItem, Sender};
use crate::json::on_one_line;
use crate::threads::{lock, workers};
use crate::transport::Pipe;

/// The session that the client's last `initialize` has started. It ends when this is dropped.
struct Started {
    dispatcher: Arc<Dispatcher>,
    caller: Option<Caller>,
    id: String,
}

type Current = Mutex<Option<Started>>;

pub(super) fn id_of(pipe: &Pipe) -> Option<String> {
    lock(pipe.extensions.get::<Current>()?).as_ref().map(|started| started.id.clone())
}

pub(super) fn start(pipe: &Pipe, id: String) {
    let started =
        Started { dispatcher: Arc::clone(&pipe.dispatcher), caller: pipe.caller.clone(), id };
    let own = started.open();
    let earlier = lock(pipe.extensions.get_or_insert_with(Current::default)).replace(started);
    drop(earlier);
    let sender = Sender { caller: pipe.caller.clone(), ..Sender::default() };
    let feed = own.and_then(|own| open_stream(&pipe.dispatcher, own, &sender).ok());
    let (Some(mut feed), notify) = (feed, Arc::clone(&pipe.notify)) else { return };
    workers::shared().run_or_defer(Box::new(move || {
        loop {
            match feed.next() {
                Some(FeedItem::Notification(message)) => notify(&on_one_line(message.as_bytes())),
                Some(FeedItem::End(_)) => return,
                None => thread::park(),
            }
        }
    }));
}

impl Started {
    fn open(&self) -> Option<OpenSession> {
        OpenSession::open(&self.dispatcher, &self.id, self.caller.as_ref())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        // If this fails, the record expires by itself.
        let _ = self.open().map(|own| own.end());
    }
}
