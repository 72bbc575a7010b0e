//! Finds out which record a call is about.

use crate::access::Caller;
use crate::catalog::Entry;
use crate::dispatch::request::Request;
use crate::durable::{Found, Slot};
use crate::elicitation::{digest, random_name};
use crate::error::ToolError;
use crate::handler::KEY_ARGUMENT;
use crate::json::Json;

pub(super) struct Address {
    pub(super) slot: Slot,
    pub(super) by: By,
}

#[derive(Clone)]
pub(super) enum By {
    /// The idempotency key. It has the digest of the arguments.
    Key(String),
    /// The id of a task.
    Id(String),
    /// The arguments, for a task that must not run twice at once.
    Arguments,
    /// Nothing, since the call is a new one whatever has come before.
    Chance,
}

impl Address {
    /// `id` is the one that the call names. With `is_new`, equal arguments mean nothing.
    pub(super) fn of(
        request: &Request<'_>,
        entry: &Entry,
        arguments: Json<'_>,
        (id, is_new): (Option<&str>, bool),
    ) -> Result<Self, ToolError> {
        let (caller, tool) =
            (request.record.caller().map(Caller::identity), &entry.definition.name);
        let key = arguments
            .get(KEY_ARGUMENT)
            .filter(|_| entry.definition.options.durability.is_retry_safe);
        let (name, by) = match key.and_then(Json::as_str) {
            Some(key) => {
                (digest(&("key", caller, tool, key)), By::Key(digest(&arguments.canonical())))
            }
            None if is_new || entry.hints().is_idempotent() => (random_name()?, By::Chance),
            None => (digest(&("arguments", caller, tool, arguments.canonical())), By::Arguments),
        };
        // A key leads to its own task as well as the id does, and also to a new run after a retryable error.
        let id = id.filter(|id| !(matches!(by, By::Key(_)) && id.starts_with(&name)));
        let by = id.map_or(by, |id| By::Id(id.to_owned()));
        Ok(Self { slot: Slot::new(&request.dispatcher.calls.storage, &name), by })
    }

    pub(super) fn find(
        &mut self,
        request: &Request<'_>,
        entry: &Entry,
    ) -> Result<Option<Found>, ToolError> {
        let calls = &request.dispatcher.calls;
        let By::Id(id) = &self.by else { return calls.find(&self.slot) };
        let task = calls.find_task(id, request.record.caller())?;
        Ok(task.filter(|(_, found)| found.record.tool == entry.definition.name).map(
            |(slot, found)| {
                self.slot = slot;
                found
            },
        ))
    }

    pub(super) fn digest(&self) -> Option<&String> {
        if let By::Key(digest) = &self.by { Some(digest) } else { None }
    }
}
