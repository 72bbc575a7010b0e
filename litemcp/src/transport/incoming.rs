//! A message that a custom transport hands to the server.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::callbacks::{Callbacks, Deliver};
use crate::access::Caller;
use crate::dispatch::{self, Dispatcher};
use crate::error::ToolError;
use crate::handler::{Reply, ReplyKind, Sender};
use crate::json::JsonWriter;
use crate::threads::{catch, tokio, workers};

/// A message that has arrived by some transport, from [`ServerCore::receive`](crate::ServerCore::receive).
///
/// Add what the transport knows of it, and end with [`reply_to`](Self::reply_to). Each message that
/// comes back is JSON on one line, without a line end.
///
/// ```
/// use litemcp::prelude::*;
///
/// let whoami = Tool::new("whoami", "Names the caller", |(), ctx| Ok(json!(ctx.caller().map(Caller::id))));
/// let server = ServerBuilder::new("demo", "1.0.0").register(whoami).build()?;
///
/// let (replies, replied) = std::sync::mpsc::channel();
/// server
///     .receive(br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"whoami"}}"#)
///     .caller(Caller::new("local"))
///     .reply_to(move |reply| replies.send(reply.to_vec()).unwrap());
///
/// let reply: Value = serde_json::from_slice(&replied.recv()?)?;
/// assert_eq!(reply["result"]["structuredContent"]["result"], "local");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "call `reply_to(..)` to have the message answered"]
pub struct Incoming<'m> {
    dispatcher: &'m Arc<Dispatcher>,
    message: &'m [u8],
    sender: Sender,
    pub(super) callbacks: Callbacks,
}

impl<'m> Incoming<'m> {
    pub(crate) fn new(
        dispatcher: &'m Arc<Dispatcher>,
        message: &'m [u8],
        caller: Option<Caller>,
    ) -> Self {
        let sender = Sender { caller, ..Sender::default() };
        Self { dispatcher, message, sender, callbacks: Callbacks::default() }
    }

    pub(crate) fn of_a_test(mut self) -> Self {
        self.sender.is_test = true;
        self
    }

    /// Says who sent it. [`authenticate`](crate::ServerBuilder::authenticate) is for HTTP, and does
    /// not run. Without this, it is from the local caller on a server of
    /// [`build_local`](crate::ServerBuilder::build_local), and otherwise from nobody, who has no scopes.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.sender.caller = Some(caller);
        self
    }

    /// Takes what comes before the reply: progress, logs, and the changes that a subscription hears.
    ///
    /// `send` runs on the thread of the handler, which waits for it. If it blocks past the call's time
    /// limit, the reply overtakes it. Without this, progress and logs are dropped, and a subscription is refused.
    pub fn notifications_to(mut self, send: impl Fn(&[u8]) + Send + Sync + 'static) -> Self {
        self.callbacks.notify = Some(Box::new(send));
        self
    }

    /// Tells whether the client has cancelled the request. It is asked often, so it should be quick.
    ///
    /// Once it is true, so is [`is_cancelled`](crate::CallContext::is_cancelled); a subscription
    /// ends; a task that the request waits for is cancelled; and nothing more is sent, not even the reply.
    ///
    /// A [`Session`](super::Session) follows the client's `notifications/cancelled` without this.
    pub fn cancelled_when(
        mut self,
        is_cancelled: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Self {
        self.callbacks.is_cancelled = Some(Box::new(is_cancelled));
        self
    }

    /// Runs `read_on` if the message is a request that may take long, before its work starts. From then on,
    /// another thread may receive the next message, and a cancellation will find this one.
    ///
    /// It does not run for `initialize`, a notification, a response or a malformed message. Those are quick,
    /// and take effect in order only if the next message waits for them.
    pub fn when_admitted(mut self, read_on: impl Fn() + Send + Sync + 'static) -> Self {
        self.callbacks.when_admitted = Some(Box::new(read_on));
        self
    }

    /// Answers the message on this thread, and gives `send` the reply. A notification has none.
    ///
    /// It returns once the handler has returned and the observers have been told, or once a
    /// subscription has ended. If the handler
    /// outlasts its time limit or a shutdown, `send` is called before that, from another thread.
    ///
    /// With the feature `tokio` and inside a runtime, it answers on another thread, and this one waits.
    pub fn reply_to(self, send: impl FnOnce(&[u8]) + Send + 'static) {
        self.answer_until(false, Box::new(|reply| send(reply.bytes)));
    }

    /// Gives the reply, and the error of a failed call with its source. It returns at the time
    /// limit of a handler that is stuck.
    pub(crate) fn await_reply(self) -> Option<KeptReply> {
        let kept = Arc::new(OnceLock::new());
        let slot = ReplySlot(Arc::clone(&kept));
        self.answer_until(true, Box::new(move |reply| slot.fill(reply)));
        // The handler may have returned just as the watchdog began to answer for it.
        kept.wait().clone()
    }

    /// Returns when the work on the message has ended, or with `ends_at_time_limit` when it has been answered for.
    #[inline]
    fn answer_until(self, ends_at_time_limit: bool, deliver: Deliver) {
        // Tokio would take a future that is polled here for a part of the caller's own task, and put
        // off its wake-ups until that task yields, which it never does.
        let is_in_runtime = tokio::is_in_runtime();
        let entered = self.dispatcher.shared.runtime.enter();
        if !(is_in_runtime
            || ends_at_time_limit && self.dispatcher.catalog.snapshot().history.time_limits)
        {
            return self.deliver_to(deliver);
        }
        let Self { dispatcher, message, sender, callbacks } = self;
        let (own, message) = (Arc::clone(dispatcher), message.to_vec());
        let awaited = Arc::new(OnceLock::new());
        let (done, answered_for) = (Arc::clone(&awaited), Arc::clone(&awaited));
        let deliver: Deliver = Box::new(move |reply| {
            deliver(reply);
            if ends_at_time_limit && reply.is_early {
                let _ = answered_for.set(());
            }
        });
        dispatcher.workers.run_or_block(workers::in_current_span(Box::new(move || {
            let incoming = Incoming { dispatcher: &own, message: &message, sender, callbacks };
            let _ = catch(|| incoming.deliver_to(deliver));
            let _ = done.set(());
        })));
        drop(entered);
        tokio::blocking(|| *awaited.wait());
    }

    #[inline]
    fn deliver_to(self, deliver: Deliver) {
        let Self { dispatcher, message, sender, callbacks } = self;
        let sender = Sender { sink: Some(callbacks.into_sink(deliver)), ..sender };
        let claim = dispatcher.request_budget.claim();
        dispatch::answer(dispatcher, message, &sender, &claim, &mut JsonWriter::default());
    }
}

impl fmt::Debug for Incoming<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Incoming").field("caller", &self.sender.caller).finish_non_exhaustive()
    }
}

type KeptReply = (Vec<u8>, Option<ToolError>);

/// It is filled with `None` if it is dropped without a reply.
struct ReplySlot(Arc<OnceLock<Option<KeptReply>>>);

impl ReplySlot {
    fn fill(self, reply: &Reply<'_>) {
        let error =
            if let ReplyKind::Failed(error) = reply.kind { Some(error.clone()) } else { None };
        let _ = self.0.set(Some((reply.bytes.to_vec(), error)));
    }
}

impl Drop for ReplySlot {
    fn drop(&mut self) {
        let _ = self.0.set(None);
    }
}
