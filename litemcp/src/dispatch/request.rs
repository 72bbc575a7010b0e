//! A request whose envelope is sound, as its method gets it.

use std::sync::Arc;

use super::dispatcher::Dispatcher;
use super::inbound::Inbound;
use super::reply;
use super::status::CallStatus;
use crate::catalog::{ClientTest, Entry, Snapshot};
use crate::handler::Kind;
use crate::json::{Json, JsonWriter};
use crate::jsonrpc::RpcError;
use crate::protocol::{Cache, CacheScope};
use crate::text::{quoted, suggestion};
use crate::threads::Claim;

pub(crate) struct Request<'r> {
    pub(crate) dispatcher: &'r Arc<Dispatcher>,
    /// The catalog as it was when the request arrived.
    pub(crate) catalog: Arc<Snapshot>,
    pub(crate) inbound: &'r Inbound<'r>,
    /// The memory that it holds.
    pub(crate) claim: &'r Claim,
    pub(crate) params: Option<Json<'r>>,
    pub(crate) meta: Option<Json<'r>>,
}

impl<'r> Request<'r> {
    /// Runs `work` with a request that stands for no message, for a stream that `sender` has opened.
    pub(crate) fn for_stream<T>(
        dispatcher: &Arc<Dispatcher>,
        (sender, method): (&crate::handler::Sender, &'static str),
        work: impl FnOnce(&Request<'_>) -> T,
    ) -> T {
        let inbound = Inbound { method: method.into(), ..Inbound::new(sender) };
        let (catalog, claim) = (dispatcher.catalog.snapshot(), dispatcher.request_budget.claim());
        work(&Request {
            dispatcher,
            catalog,
            inbound: &inbound,
            claim: &claim,
            params: None,
            meta: None,
        })
    }

    /// Whether it has this method, and is no notification.
    pub(crate) fn asks_for(&self, method: &str) -> bool {
        self.inbound.method == method && self.inbound.id.is_some()
    }

    pub(crate) fn param(&self, key: &str) -> Option<Json<'r>> {
        self.params?.field(key)
    }

    pub(crate) fn meta(&self, key: &str) -> Option<Json<'r>> {
        self.meta?.field(key)
    }

    /// What its client has declared, in this request or in a handshake.
    pub(crate) fn capabilities(&self) -> Option<Json<'r>> {
        if self.inbound.negotiated.is_older() {
            return Some(self.inbound.sender.handshake.as_ref()?.capabilities());
        }
        self.meta(crate::protocol::meta::CLIENT_CAPABILITIES)
    }

    /// Whether its client may be told of the entry.
    pub(crate) fn lists(&self, entry: &Entry) -> bool {
        let passes = |&ClientTest(test): &ClientTest| self.capabilities().is_none_or(test);
        entry.is_listed_for(self.inbound.caller())
            && entry.definition.options.extensions.get().is_none_or(passes)
    }

    /// Writes the reply, with the members of its result.
    pub(crate) fn succeed(
        &self,
        out: &mut JsonWriter,
        members: impl FnOnce(&mut JsonWriter),
    ) -> CallStatus {
        reply::write_result(self.dispatcher, self.inbound, "complete", out, members);
        CallStatus::Ok
    }

    /// A list that can differ between callers is private, whatever the setting says.
    pub(crate) fn write_list_cache(&self, can_differ: bool, result: &mut JsonWriter) {
        let cache = self.dispatcher.settings.list_cache;
        let is_private = can_differ || self.dispatcher.catalog.may_hide();
        let scope = if is_private { CacheScope::Private } else { cache.scope };
        Cache { scope, ..cache }.write(result);
    }

    /// Tells the entries that exist for its caller.
    pub(crate) fn exists(&self) -> impl Fn(&Entry) -> bool {
        |entry| entry.exists_for(self.inbound.caller())
    }

    /// The error for a name that the catalog does not have.
    #[cold]
    pub(crate) fn unknown(&self, kind: Kind, name: &str) -> RpcError {
        let visible = self.catalog.near(kind, name).filter(|entry| self.lists(entry));
        let hint = suggestion(name, visible.map(|entry| entry.definition.key()));
        RpcError::invalid_params(format!("unknown {kind} {}{hint}", quoted(name)))
    }
}
