//! Shows the `on_message` hooks each message that comes or goes, by standing before its sink.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use crate::dispatch::{AfterReply, Ended, Fault, Observer, Tap};
use crate::error::ToolError;
use crate::handler::{Feed, FeedItem, Reply, ReplyKind, ReplySink, Sender};
use crate::json::Json;
use crate::jsonrpc::{Id, RpcError};
use crate::protocol::Revision;
use crate::threads::catch;

/// A message that has come or is about to go, for [`on_message`](crate::ServerBuilder::on_message).
///
/// | It is | `received` | `sent` | `error` |
/// |---|---|---|---|
/// | a message from the client, which may be malformed | ✓ | | |
/// | the reply to that message | ✓ | ✓ | if a call has failed |
/// | a notification, a question, or the refusal of an HTTP request whose body was not read | | ✓ | |
/// | a failure apart from any reply, such as a task's | | | ✓ |
///
/// ```
/// use litemcp::prelude::*;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").on_message(|event| {
///     if let (Some(request), Some(error)) = (event.received, event.error) {
///         eprintln!("{:?} has failed: {error}", String::from_utf8_lossy(request));
///     }
/// });
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MessageEvent<'a> {
    /// What the client has sent.
    pub received: Option<&'a [u8]>,
    /// What the server sends.
    pub sent: Option<&'a [u8]>,
    /// Its [source](std::error::Error::source) is what the client was not told.
    pub error: Option<&'a ToolError>,
}

const NOTHING: MessageEvent<'_> = MessageEvent { received: None, sent: None, error: None };

#[derive(Clone)]
pub(crate) struct OnMessage(pub(crate) Arc<dyn Fn(&MessageEvent<'_>) + Send + Sync>);

impl OnMessage {
    fn tell(&self, event: MessageEvent<'_>) {
        let _ = catch(|| self.0(&event));
    }
}

impl Tap for OnMessage {
    fn received(&self, message: &[u8], sender: &Sender) -> Sender {
        self.tell(MessageEvent { received: Some(message), ..NOTHING });
        let tapped = |inner| Tapped { inner, request: message.to_vec(), hook: self.clone() };
        let sink = sender.sink.clone().map(|inner| Arc::new(tapped(inner)) as _);
        Sender { sink, ..sender.clone() }
    }

    fn sent(&self, message: &[u8]) {
        self.tell(MessageEvent { sent: Some(message), ..NOTHING });
    }

    fn follow(&self, feed: Box<dyn Feed>) -> Box<dyn Feed> {
        Box::new(TappedFeed(feed, self.clone()))
    }
}

impl Observer for OnMessage {
    fn ended(&self, ended: &Ended<'_>) -> Option<AfterReply> {
        if ended.error.is_some() && ended.inbound.sender.sink.is_none() {
            self.tell(MessageEvent { error: ended.error, ..NOTHING });
        }
        None
    }

    fn fault(&self, fault: &Fault<'_>) {
        self.tell(MessageEvent { error: Some(fault.error), ..NOTHING });
    }
}

struct Tapped {
    inner: Arc<dyn ReplySink>,
    /// A copy, since another thread may send the reply.
    request: Vec<u8>,
    hook: OnMessage,
}

impl ReplySink for Tapped {
    fn notify(&self, message: &[u8], deadline: Option<Instant>) -> bool {
        self.hook.sent(message);
        self.inner.notify(message, deadline)
    }

    fn follow(&self, feed: Box<dyn Feed>) {
        self.inner.follow(self.hook.follow(feed));
    }

    fn reply(&self, reply: &Reply<'_>) {
        if !reply.bytes.is_empty() {
            let error = if let ReplyKind::Failed(error) = reply.kind { Some(error) } else { None };
            let (received, sent) = (Some(&*self.request), Some(reply.bytes));
            self.hook.tell(MessageEvent { received, sent, error });
        }
        self.inner.reply(reply);
    }

    fn admit(
        &self,
        id: Option<&Id>,
        method: &str,
        params: Option<Json<'_>>,
    ) -> Result<(), RpcError> {
        self.inner.admit(id, method, params)
    }

    fn agreed_revision(&self) -> Option<Revision> {
        self.inner.agreed_revision()
    }

    fn can_stream(&self) -> bool {
        self.inner.can_stream()
    }

    fn keep_alive(&self) {
        self.inner.keep_alive();
    }

    fn set_header(&self, name: &'static str, value: String) {
        self.inner.set_header(name, value);
    }

    fn connection(&self) -> Option<&dyn Any> {
        self.inner.connection()
    }

    fn is_gone(&self) -> bool {
        self.inner.is_gone()
    }

    fn is_cancelled(&self) -> bool {
        self.inner.is_cancelled()
    }

    fn shares_its_thread(&self) -> bool {
        self.inner.shares_its_thread()
    }
}

struct TappedFeed(Box<dyn Feed>, OnMessage);

impl Feed for TappedFeed {
    fn next(&mut self) -> Option<FeedItem> {
        let item = self.0.next()?;
        if let FeedItem::Notification(message) | FeedItem::End(Some(message)) = &item {
            self.1.sent(message.as_bytes());
        }
        Some(item)
    }
}
