//! What a transport tells the dispatcher about a message, and how it is answered.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use crate::access::Caller;
use crate::error::ToolError;
use crate::json::Json;
use crate::jsonrpc::{Id, RpcError};
use crate::protocol::{LogLevel, RequestHead, Revision};
use crate::threads::Claim;

/// Where a message came from.
#[derive(Clone, Default)]
pub(crate) struct Sender {
    pub(crate) head: Option<Arc<RequestHead>>,
    pub(crate) caller: Option<Caller>,
    /// Absent only in the default context, which belongs to no request.
    pub(crate) sink: Option<Arc<dyn ReplySink>>,
    pub(crate) handshake: Option<Arc<dyn Handshake>>,
    /// Whether it is `testing::Client`.
    pub(crate) is_test: bool,
}

/// What a client of an older revision has told the server in earlier messages, where an extension remembers that.
pub(crate) trait Handshake: Any + Send + Sync {
    fn revision(&self) -> Revision;

    fn capabilities(&self) -> Json<'_>;

    fn log_level(&self) -> LogLevel;

    /// Its response to `roots/list`, or why there is none. It returns well before `deadline`.
    fn roots(&self, sender: &Sender, deadline: Option<Instant>) -> Result<Value, String>;

    /// Present once a later message has stopped this request.
    fn stop(&self) -> Option<Stop>;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stop {
    Cancelled,
    ClientLeft,
}

impl Sender {
    /// What may outlive the request.
    pub(crate) fn without_sink(&self) -> Self {
        Self { head: self.head.clone(), caller: self.caller.clone(), ..Self::default() }
    }

    /// Whether the message came through a [`Session`](crate::server::Session).
    pub(crate) fn is_session(&self) -> bool {
        self.sink.as_ref().is_some_and(|sink| sink.connection().is_some())
    }

    /// The sink, if it takes notifications.
    pub(crate) fn stream(&self) -> Option<&dyn ReplySink> {
        self.sink.as_deref().filter(|sink| sink.can_stream())
    }

    /// Whether it no longer waits for the reply.
    pub(crate) fn is_gone(&self) -> bool {
        self.stop().is_some() || self.sink.as_ref().is_some_and(|sink| sink.is_gone())
    }

    /// Whether the work should stop. Within a session, a lost connection is no cancellation.
    pub(crate) fn has_given_up(&self) -> bool {
        if self.handshake.is_some() {
            self.stop().is_some() || self.has_cancelled()
        } else {
            self.is_gone()
        }
    }

    /// Whether it has said that the work is not wanted, which is more than leaving.
    pub(crate) fn has_cancelled(&self) -> bool {
        self.stop() == Some(Stop::Cancelled)
            || self.sink.as_ref().is_some_and(|sink| sink.is_cancelled())
    }

    fn stop(&self) -> Option<Stop> {
        self.handshake.as_ref()?.stop()
    }
}

/// The way back to the client. It gets one reply, and drops whatever comes after that.
pub(crate) trait ReplySink: Send + Sync {
    /// Sees the message once its envelope has been read, and may refuse it.
    fn admit(
        &self,
        _id: Option<&Id>,
        _method: &str,
        _params: Option<Json<'_>>,
    ) -> Result<(), RpcError> {
        Ok(())
    }

    /// The revision that an earlier `initialize` on this connection has settled on.
    fn agreed_revision(&self) -> Option<Revision> {
        None
    }

    /// Whether notifications can be sent before the reply.
    fn can_stream(&self) -> bool;

    /// Sends a message, or drops it and says `false` if the client is slow. It does not wait past
    /// `deadline`.
    fn notify(&self, message: &[u8], deadline: Option<Instant>) -> bool;

    /// Shows a quiet stream to be alive.
    fn keep_alive(&self) {}

    /// Gives the response a header, on a transport that has headers.
    fn set_header(&self, _name: &'static str, _value: String) {}

    /// What stands for the client's connection, on a transport where that is one client's.
    fn connection(&self) -> Option<&dyn Any> {
        None
    }

    /// Sends all that `feed` gives, in place of notifications and a reply. It may return at once and
    /// leave that to another thread.
    fn follow(&self, feed: Box<dyn Feed>);

    /// Whether nobody is waiting for the reply any more.
    fn is_gone(&self) -> bool;

    /// Whether that is because the client has cancelled the request.
    fn is_cancelled(&self) -> bool {
        false
    }

    fn reply(&self, reply: &Reply<'_>);

    /// Whether other messages may be waiting for the thread that answers this one.
    fn shares_its_thread(&self) -> bool;
}

/// The messages of a subscription. Dropping it ends the subscription.
pub(crate) trait Feed: Send {
    /// It never blocks. After `None`, the calling thread is unparked when there is more; but an end
    /// that comes with time, such as a token's, shows only at the next call.
    fn next(&mut self) -> Option<FeedItem>;
}

pub(crate) enum FeedItem {
    Notification(String),
    /// The last item, with the reply if a request has opened the subscription.
    End(Option<String>),
}

pub(crate) struct Reply<'r> {
    /// On one line. Empty if the message was no request.
    pub(crate) bytes: &'r [u8],
    pub(crate) kind: ReplyKind<'r>,
    pub(crate) revision: Revision,
    /// Its share of the budget for replies, if it is large. A sink that keeps a copy keeps this too.
    pub(crate) claim: Option<Arc<Claim>>,
    /// Whether it comes from another thread, while that of the message is still in its handler.
    pub(crate) is_early: bool,
}

/// What the bytes of a reply say, for a transport that must say it in its own way too.
#[derive(Clone, Copy)]
pub(crate) enum ReplyKind<'r> {
    /// The message was no request.
    Nothing,
    Success,
    /// The call was refused or has failed. The error has its source, which the bytes leave out.
    Failed(&'r ToolError),
    /// With these scopes, the caller would have been served.
    MissingScopes(&'r [String], Option<&'r Caller>),
    /// A well-formed request was refused with this JSON-RPC code.
    Refused(i32),
    Malformed,
    /// The same message may be sent again in a moment.
    Busy,
}
