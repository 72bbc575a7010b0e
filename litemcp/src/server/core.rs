use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::access::Caller;
use crate::catalog::Catalog;
use crate::dispatch::Dispatcher;
use crate::transport::{Incoming, Session};

/// A server without its socket, from [`ServerBuilder::build`](crate::ServerBuilder::build).
/// It is cheap to clone.
///
/// ```
/// use litemcp::prelude::*;
///
/// let server = ServerBuilder::new("demo", "1.0.0").tool("one", "Gives 1", |_| Ok(json!(1))).build()?;
/// let call = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"one"}}"#;
/// let reply: Value = serde_json::from_slice(&server.dispatch(call).unwrap())?;
/// assert_eq!(reply["result"]["structuredContent"], json!({"result": 1}));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct ServerCore(pub(crate) Arc<Dispatcher>);

impl ServerCore {
    /// Answers one JSON-RPC message. A notification has no answer.
    ///
    /// On a server of [`build`](crate::ServerBuilder::build) the message has no caller, so handlers with scopes
    /// are refused. On one of [`build_local`](crate::ServerBuilder::build_local) it is from the local caller,
    /// who has every scope by default.
    ///
    /// Progress is dropped, and time limits hold. It returns when the observers have been told, except at a
    /// time limit. [`receive`](Self::receive) can name a caller and take notifications.
    pub fn dispatch(&self, message: &[u8]) -> Option<Vec<u8>> {
        self.receive(message).await_reply().map(|(reply, _)| reply)
    }

    /// Takes one JSON-RPC message from a transport of your own.
    pub fn receive<'m>(&'m self, message: &'m [u8]) -> Incoming<'m> {
        Incoming::new(&self.0, message, self.0.settings.local_caller.clone())
    }

    /// For a transport on which all messages are one client's. `send` takes all that is no reply:
    /// progress, logs, changes, and the questions to an older client.
    pub fn session(
        &self,
        caller: Option<Caller>,
        send: impl Fn(&[u8]) + Send + Sync + 'static,
    ) -> Session {
        let caller = caller.or_else(|| self.0.settings.local_caller.clone());
        Session::new(Arc::clone(&self.0), caller, Arc::new(send))
    }

    /// Fails on the only worker of a Tokio runtime, if the server has `async` code that may need that runtime.
    /// A transport that blocks its thread should check this first.
    pub fn check_may_block(&self) -> std::io::Result<()> {
        self.0.check_may_block()
    }

    /// The handle that changes what this server offers.
    pub fn catalog(&self) -> Catalog {
        self.0.catalog.clone()
    }

    /// Ends the subscriptions, and gives calls until the
    /// [drain deadline](crate::ServerBuilder::drain_timeout). It returns at once.
    pub fn shutdown(&self) {
        self.0.shutdown();
    }

    /// Like [`shutdown`](Self::shutdown), but no further call starts, and all that are running see
    /// [`is_cancelled`](crate::CallContext::is_cancelled) at once. Use it when the process may soon be killed.
    ///
    /// An `async` handler is dropped only if it is read-only. Any other still has until the drain deadline.
    pub fn cancel_calls(&self) {
        self.0.cancel_calls();
    }

    /// Shuts down with `limit` for its drain timeout, unless an earlier shutdown ends sooner. It is for a
    /// process that is about to exit, and returns once no task and no handler that may write is running.
    /// It does not wait for read-only calls.
    pub fn shutdown_within(&self, limit: Duration) {
        self.0.await_end(self.0.shutdown_within(limit));
    }
}

/// # Settings that a transport must apply itself
impl ServerCore {
    /// The size of the [largest message](crate::ServerBuilder::max_body_bytes) to read.
    pub fn max_body_bytes(&self) -> usize {
        self.0.settings.max_body_bytes
    }

    /// The [stack](crate::ServerBuilder::stack_size) to give a thread that calls [`receive`](Self::receive).
    pub fn stack_size(&self) -> usize {
        self.0.workers.stack_size
    }

    /// [How long](crate::ServerBuilder::drain_timeout) calls get to finish at the end.
    pub fn drain_timeout(&self) -> Duration {
        self.0.settings.drain_timeout
    }
}

impl fmt::Debug for ServerCore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerCore").field("name", &self.0.settings.name).finish_non_exhaustive()
    }
}
