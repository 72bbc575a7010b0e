//! A request whose envelope is sound, as its method gets it.

use std::sync::Arc;

use super::dispatcher::Dispatcher;
use super::event::CallStatus;
use super::record::Record;
use super::reply;
use crate::catalog::{Entry, Snapshot};
use crate::handler::Kind;
use crate::json::{Json, JsonWriter};
use crate::jsonrpc::RpcError;
use crate::protocol::View;
use crate::text::{quoted, suggestion};
use crate::threads::Claim;

pub(super) struct Request<'r> {
    pub(super) dispatcher: &'r Arc<Dispatcher>,
    /// The catalog as it was when the request arrived.
    pub(super) catalog: Arc<Snapshot>,
    pub(super) record: &'r Record<'r>,
    /// The memory that it holds.
    pub(super) claim: &'r Claim,
    pub(super) params: Option<Json<'r>>,
    pub(super) meta: Option<Json<'r>>,
}

impl<'r> Request<'r> {
    /// Runs `work` with a request that stands for no message, for a stream that `sender` has opened.
    #[cfg(feature = "elicitation")]
    pub(super) fn for_stream<T>(
        dispatcher: &Arc<Dispatcher>,
        (sender, method): (&crate::handler::Sender, &'static str),
        work: impl FnOnce(&Request<'_>) -> T,
    ) -> T {
        let record = Record { method: method.into(), ..Record::new(sender) };
        let (catalog, claim) = (dispatcher.catalog.snapshot(), dispatcher.request_budget.claim());
        work(&Request {
            dispatcher,
            catalog,
            record: &record,
            claim: &claim,
            params: None,
            meta: None,
        })
    }

    pub(super) fn param(&self, key: &str) -> Option<Json<'r>> {
        self.params?.field(key)
    }

    pub(super) fn meta(&self, key: &str) -> Option<Json<'r>> {
        self.meta?.field(key)
    }

    /// What a client of the latest revision has declared in this request.
    pub(super) fn capabilities(&self) -> Option<Json<'r>> {
        let declared = self.meta(crate::protocol::meta::CLIENT_CAPABILITIES);
        declared.filter(|_| !self.record.negotiated.is_older())
    }

    /// The kinds of question that its client can be asked.
    #[cfg(feature = "elicitation")]
    pub(super) fn answerable(&self) -> Vec<crate::elicitation::Capability> {
        if let Some(session) = &self.record.session {
            return session.answerable.clone();
        }
        self.capabilities().map(crate::elicitation::Capability::declared_in).unwrap_or_default()
    }

    /// `None` if its client has not said.
    pub(super) fn shows_views(&self) -> Option<bool> {
        #[cfg(feature = "elicitation")]
        if let Some(session) = &self.record.session {
            return Some(session.shows_views);
        }
        self.capabilities().map(View::is_declared_in)
    }

    /// Whether its client may be told of the entry.
    pub(super) fn lists(&self, entry: &Entry) -> bool {
        entry.is_listed_for(self.record.caller())
            && !(entry.is_for_views_alone() && self.shows_views() == Some(false))
    }

    /// Writes the reply, with the members of its result.
    pub(super) fn succeed(
        &self,
        out: &mut JsonWriter,
        members: impl FnOnce(&mut JsonWriter),
    ) -> CallStatus {
        reply::write_result(self.dispatcher, self.record, "complete", out, members);
        CallStatus::Ok
    }

    /// Tells the entries that exist for its caller.
    pub(super) fn exists(&self) -> impl Fn(&Entry) -> bool {
        |entry| entry.exists_for(self.record.caller())
    }

    /// The error for a name that the catalog does not have.
    #[cold]
    pub(super) fn unknown(&self, kind: Kind, name: &str) -> RpcError {
        let visible = self.catalog.near(kind, name).filter(|entry| self.lists(entry));
        let hint = suggestion(name, visible.map(|entry| entry.definition.key()));
        RpcError::invalid_params(format!("unknown {kind} {}{hint}", quoted(name)))
    }
}
