//! Finds out which record a call is about.

use crate::access::Caller;
use crate::catalog::Entry;
use crate::dispatch::Request;
use crate::error::ToolError;
use crate::extensions::durable::{
    Calls, Durability, Found, KEY_ARGUMENT, RESUME_ARGUMENT, RecordKey,
};
use crate::extensions::elicitation::{digest, random_name};
use crate::json::Json;

pub(crate) struct Address {
    pub(crate) record_key: RecordKey,
    pub(crate) by: By,
}

#[derive(Clone)]
pub(crate) enum By {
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
    pub(crate) fn of(
        request: &Request<'_>,
        entry: &Entry,
        arguments: Json<'_>,
        (id, is_new): (Option<&str>, bool),
    ) -> Result<Self, ToolError> {
        let (caller, tool) =
            (request.inbound.caller().map(Caller::identity), &entry.definition.name);
        let key = arguments.get(KEY_ARGUMENT).filter(|_| Durability::of(entry).is_retry_safe);
        let (name, by) = match key.and_then(Json::as_str) {
            Some(key) => {
                (digest(&("key", caller, tool, key)), By::Key(digest(&arguments.canonical())))
            }
            None if is_new || entry.hints().is_idempotent() => (random_name()?, By::Chance),
            None => (digest(&("arguments", caller, tool, arguments.canonical())), By::Arguments),
        };
        // A key leads to its own task as well as the id does, and also to a new run after a retryable error.
        let by = match (id, by) {
            (Some(id), By::Key(_)) if !id.starts_with(&name) => {
                return Err(ToolError::conflict(format!(
                    "`{RESUME_ARGUMENT}` names the task of another `{KEY_ARGUMENT}`; leave it out for a new action"
                )));
            }
            (None, by) | (_, by @ By::Key(_)) => by,
            (Some(id), _) => By::Id(id.to_owned()),
        };
        Ok(Self { record_key: RecordKey::new(&Calls::of(request.dispatcher).storage, &name), by })
    }

    pub(crate) fn find(
        &mut self,
        request: &Request<'_>,
        entry: &Entry,
    ) -> Result<Option<Found>, ToolError> {
        let calls = Calls::of(request.dispatcher);
        let By::Id(id) = &self.by else { return calls.find(&self.record_key) };
        let task = calls.find_task(id, request.inbound.caller())?;
        let is_of_this_tool = |(_, found): &(_, Found)| found.record.tool == entry.definition.name;
        let Some((record_key, found)) = task.filter(is_of_this_tool) else { return Ok(None) };
        self.record_key = record_key;
        Ok(Some(found))
    }

    pub(crate) fn digest(&self) -> Option<&String> {
        if let By::Key(digest) = &self.by { Some(digest) } else { None }
    }
}
