//! The one way from a record to a client: through the middleware, which may refuse or redact.

use std::sync::Arc;

use super::recorded;
use super::start::for_handler;
use crate::catalog::Entry;
use crate::dispatch::call::around::around;
use crate::dispatch::call::invocation::Invocation;
use crate::dispatch::call::outcome::Outcome;
use crate::dispatch::call::supervise::Supervision;
use crate::dispatch::memory;
use crate::dispatch::request::Request;
use crate::durable::{Record, State};
use crate::elicitation::Round;
use crate::error::{Failure, ToolError};
use crate::handler::{KEY_ARGUMENT, RESUME_ARGUMENT};
use crate::json::{Document, Json, MAX_DEPTH};
use crate::protocol::REPLAY_NOTICE;
use crate::text::date::iso_8601;
use crate::threads::lock;

/// The outcome of a call that has ended, or its open questions. `sent` and `round` are the request's own.
pub(super) fn deliver(
    request: &Request<'_>,
    entry: &Arc<Entry>,
    mut record: Record,
    (sent, round): (Option<Json<'_>>, &Round),
) -> Result<Outcome, Failure> {
    let (supported, stored) = (request.answerable(), record.arguments.take());
    let mut carried = record.carried.clone();
    let recorded = match record.state {
        State::Ended(ending) => recorded::outcome_of(ending, entry),
        _ => Outcome::Questions(Box::new(recorded::open_round(record, &supported))),
    };
    if request.dispatcher.settings.middleware.is_empty() {
        return Ok(recorded);
    }
    memory::reserve(
        request.claim,
        stored.as_ref().map_or(0, |text| Document::bytes_to_parse(text.as_bytes())),
    )?;
    let parsed = stored.as_deref().map_or_else(|| Ok(Document::empty_object()), parse)?;
    let arguments = for_handler(entry, sent.filter(|_| stored.is_none()).unwrap_or(parsed.root()));
    memory::reserve(request.claim, arguments.root().bytes_as_value())?;

    // Middleware that has asked a question gets its answer again.
    let answered =
        round.carried.questions.iter().filter(|(_, question)| question.response.is_some());
    carried.questions.extend(answered.map(|(key, question)| (key.clone(), question.clone())));
    let supervision = Supervision::start(request, entry)?;
    *lock(&supervision.context.round) = Round { supported, carried, ..Round::default() };
    match around(Invocation { arguments, uri: None, supervision, recorded: Some(recorded) }) {
        Outcome::Interrupted(_) => Err(Failure::AnsweredElsewhere),
        outcome => Ok(outcome),
    }
}

pub(super) fn parse(arguments: &str) -> Result<Document<'_>, ToolError> {
    Document::parse(arguments, MAX_DEPTH).map_err(|why| ToolError::opaque(why.to_string()))
}

/// Models reuse keys, and would take a replay for a new act.
pub(super) fn notice_of_key(record: &Record) -> String {
    let time = iso_8601(record.updated);
    format!(
        "{REPLAY_NOTICE} an earlier call with this `{KEY_ARGUMENT}`, from {time}. Nothing was run again. \
         A new act needs a new key."
    )
}

/// An error that invites a retry would otherwise be fetched again and again.
pub(super) fn notice_of_id(record: &Record) -> String {
    let time = iso_8601(record.updated);
    format!(
        "{REPLAY_NOTICE} the task, from {time}. To start it anew, leave out `{RESUME_ARGUMENT}`."
    )
}
