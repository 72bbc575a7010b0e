//! What a call names: an entry of the catalog, and the arguments as they were sent.

use std::sync::Arc;

use crate::catalog::Entry;
use crate::dispatch::access;
use crate::dispatch::envelope::name_field;
use crate::dispatch::request::Request;
use crate::error::{Failure, ToolError};
use crate::handler::{Kind, Payload};
use crate::json::{Document, Json, JsonCow, JsonWriter};
use crate::jsonrpc::string_at;
use crate::text::quoted;

/// What a resource or a prompt adds to the steps of a call. It is a [hook](crate::threads::Hooks) of its definition.
pub(crate) trait Steps: Send + Sync {
    /// It runs before the arguments are validated, and again with any that were `mended`.
    fn authorize(
        &self,
        _: &Request<'_>,
        _: &Target<'_>,
        _mended: Option<Json<'_>>,
    ) -> Result<(), Failure> {
        Ok(())
    }

    /// Fails if this value of a template's variable may lead out of a folder.
    fn check_variable(&self, _: &Entry, _name: &str, _value: &str) -> Result<(), ToolError> {
        Ok(())
    }

    /// Writes the members of the result.
    fn write(
        &self,
        output: Payload,
        request: &Request<'_>,
        target: &Target<'_>,
        result: &mut JsonWriter,
    );
}

impl Entry {
    /// `None` for a tool or a method.
    pub(crate) fn steps(&self) -> Option<&'static dyn Steps> {
        self.definition.options.hooks.first()
    }
}

pub(crate) struct Target<'r> {
    pub(crate) entry: &'r Arc<Entry>,
    /// The name or the URI, as the client wrote it.
    pub(crate) key: &'r str,
    /// For a resource, these are the variables of its URI.
    arguments: JsonCow<'r>,
}

impl<'r> Target<'r> {
    /// It also charges the rate limit, so that no search is free.
    pub(crate) fn find(kind: Kind, request: &'r Request<'_>) -> Result<Self, Failure> {
        let inbound = request.inbound;
        let key = match inbound.name.as_deref() {
            Some(key) => key,
            None if kind == Kind::Method => &inbound.method,
            None => string_at(request.params, name_field(&inbound.method).unwrap_or_default())?,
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
            let not_found =
                || inbound.resource_not_found(format!("no resource at {}", quoted(key)));
            Self::at_uri(request, key).ok_or_else(not_found)?
        } else {
            let entry = named().ok_or_else(|| request.unknown(kind, key))?;
            let absent = || JsonCow::Owned(Document::empty_object());
            let arguments = match kind {
                Kind::Method => request.params.map(|all| JsonCow::Owned(all.copy(Some("_meta")))),
                _ => request.param("arguments").map(JsonCow::Borrowed),
            };
            Self { entry, key, arguments: arguments.unwrap_or_else(absent) }
        };
        inbound.entry.get_or_init(|| Arc::clone(target.entry));
        request.dispatcher.observers.found(inbound);
        Ok(target)
    }

    pub(crate) fn at_uri(request: &'r Request<'_>, key: &'r str) -> Option<Self> {
        let (entry, variables) = request.catalog.resolve(key, &request.exists())?;
        Some(Self { entry, key, arguments: JsonCow::Owned(variables) })
    }

    pub(crate) fn uri(&self) -> Option<&'r str> {
        (self.entry.definition.kind == Kind::Resource).then_some(self.key)
    }

    pub(crate) fn arguments(&self) -> Json<'_> {
        self.arguments.root()
    }
}
