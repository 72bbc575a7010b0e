//! What a call names: an entry of the catalog, and the arguments as they were sent.

use std::sync::Arc;

use crate::catalog::Entry;
use crate::dispatch::access;
use crate::dispatch::envelope::name_field;
use crate::dispatch::request::Request;
use crate::error::Failure;
use crate::handler::Kind;
use crate::json::{Document, Json, JsonCow};
use crate::jsonrpc::string_at;
use crate::text::quoted;

pub(super) struct Target<'r> {
    pub(super) entry: &'r Arc<Entry>,
    /// The name or the URI, as the client wrote it.
    pub(super) key: &'r str,
    /// For a resource, these are the variables of its URI.
    arguments: JsonCow<'r>,
}

impl<'r> Target<'r> {
    /// It also charges the rate limit, so that no search is free.
    pub(super) fn find(kind: Kind, request: &'r Request<'_>) -> Result<Self, Failure> {
        let record = request.record;
        let key = match record.name.as_deref() {
            Some(key) => key,
            None => string_at(request.params, name_field(&record.method).unwrap_or_default())?,
        };
        let named = || request.catalog.get(kind, key).filter(|entry| request.exists()(entry));
        if let Err(refusal) = access::charge(request) {
            return Err(if kind != Kind::Resource && named().is_none() {
                Failure::UnknownAndLimited(refusal)
            } else {
                refusal.into()
            });
        }
        let target = if kind == Kind::Resource {
            let not_found = || record.resource_not_found(format!("no resource at {}", quoted(key)));
            Self::at_uri(request, key).ok_or_else(not_found)?
        } else {
            let entry = named().ok_or_else(|| request.unknown(kind, key))?;
            let absent = || JsonCow::Owned(Document::empty_object());
            Self {
                entry,
                key,
                arguments: request.param("arguments").map_or_else(absent, JsonCow::Borrowed),
            }
        };
        #[cfg(feature = "tracing")]
        crate::dispatch::trace::found(record, target.entry);
        record.entry.get_or_init(|| Arc::clone(target.entry));
        Ok(target)
    }

    pub(super) fn at_uri(request: &'r Request<'_>, key: &'r str) -> Option<Self> {
        let (entry, variables) = request.catalog.resolve(key, &request.exists())?;
        let arguments = JsonCow::Owned(Document::from_value(&variables.into()).ok()?);
        Some(Self { entry, key, arguments })
    }

    pub(super) fn uri(&self) -> Option<&'r str> {
        (self.entry.definition.kind == Kind::Resource).then_some(self.key)
    }

    pub(super) fn arguments(&self) -> Json<'_> {
        self.arguments.root()
    }

    /// This call over all rounds of its questions.
    #[cfg(feature = "elicitation")]
    pub(super) fn conversation(
        &'r self,
        request: &'r Request<'_>,
    ) -> crate::elicitation::Conversation<'r> {
        let (settings, record) = (&request.dispatcher.settings, request.record);
        crate::elicitation::Conversation {
            seal: &settings.seal,
            revision: record.negotiated.revision,
            server: &settings.name,
            sender: &record.sender,
            method: &record.method,
            name: self.key,
            arguments: self.arguments(),
        }
    }
}
