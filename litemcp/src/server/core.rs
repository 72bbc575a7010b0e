use std::fmt;
use std::sync::Arc;

use crate::catalog::Catalog;
use crate::dispatch::Dispatcher;
use crate::transport::Incoming;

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
    /// There is no caller and no stream here: handlers with scopes are refused, and progress is
    /// dropped. Time limits hold. It returns when the observers have been told, except at a time
    /// limit. [`receive`](Self::receive) has none of these restrictions.
    pub fn dispatch(&self, message: &[u8]) -> Option<Vec<u8>> {
        self.receive(message).await_reply().map(|(reply, _)| reply)
    }

    /// Takes one JSON-RPC message from a transport of your own, such as standard input.
    pub fn receive<'m>(&'m self, message: &'m [u8]) -> Incoming<'m> {
        Incoming::new(&self.0, message, None)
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
}

impl fmt::Debug for ServerCore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerCore").field("name", &self.0.settings.name).finish_non_exhaustive()
    }
}
