//! The one way from a record to a client: through the middleware, which may refuse or redact.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::recorded;
use super::start::for_handler;
use crate::catalog::Entry;
use crate::dispatch::call::run::suspended;
use crate::dispatch::call::{Invocation, Outcome, Supervision};
use crate::dispatch::{Call, Request, memory};
use crate::error::{Failure, ToolError};
use crate::extensions::durable::{KEY_ARGUMENT, RESUME_ARGUMENT, Record, State};
use crate::extensions::elicitation::{Capability, Round, around};
use crate::json::{Document, Json, MAX_DEPTH};
use crate::protocol::REPLAY_NOTICE;
use crate::text::date::iso_8601;

/// The outcome of a call that has ended, or its open questions. `sent` has the arguments and answers of a `tools/call`.
pub(crate) fn deliver(
    request: &Request<'_>,
    entry: &Arc<Entry>,
    mut record: Record,
    sent: Option<(Json<'_>, &Round)>,
) -> Result<Outcome, Failure> {
    let (supported, stored) = (Capability::answerable_by(request), record.arguments.take());
    let mut carried = record.carried.clone();
    let mut recorded = match record.state {
        State::Ended(ending) => recorded::outcome_of(ending, entry),
        _ => Outcome::Interim(Box::new(recorded::open_round(record, &supported))),
    };
    if request.dispatcher.settings.middleware.is_empty() {
        return Ok(recorded);
    }
    memory::reserve(
        request.claim,
        stored.as_ref().map_or(0, |text| Document::bytes_to_parse(text.as_bytes())),
    )?;
    let parsed = stored.as_deref().map_or_else(|| Ok(Document::empty_object()), parse)?;
    let arguments =
        for_handler(entry, sent.filter(|_| stored.is_none()).map_or(parsed.root(), |own| own.0));
    memory::reserve(request.claim, arguments.root().bytes_as_value())?;

    // Middleware that has asked a question gets its answer again.
    let brought = sent.iter().flat_map(|(_, round)| &round.carried.questions);
    let answered = brought.filter(|(_, question)| question.response.is_some());
    carried.questions.extend(answered.map(|(key, question)| (key.clone(), question.clone())));
    let supervision = Supervision::start(request, entry)?;
    *supervision.context.round() = Round { supported, carried, ..Round::default() };
    let open = recorded.interim::<Round>().map(std::mem::take);
    let result = match recorded {
        Outcome::Output(output) => Ok(output),
        Outcome::Error(error) => Err(error),
        Outcome::Interim(_) | Outcome::Interrupted(_) => Err(suspended()),
    };
    let replay = move |call: &Call<'_>| {
        if let Some(open) = &open {
            call.context.round().clone_from(open);
            call.context.is_suspended.store(true, Relaxed);
        }
        result.clone()
    };
    let replay = Some(Box::new(replay) as _);
    match around(Invocation { replay, ..Invocation::new(arguments, supervision) }) {
        Outcome::Interrupted(_) => Err(Failure::AnsweredElsewhere),
        outcome => Ok(outcome),
    }
}

pub(crate) fn parse(arguments: &str) -> Result<Document<'_>, ToolError> {
    Document::parse(arguments, MAX_DEPTH).map_err(|why| ToolError::opaque(why.to_string()))
}

/// Models reuse keys, and would take a replay for a new act.
pub(crate) fn notice_of_key(record: &Record) -> String {
    let time = iso_8601(record.updated);
    format!(
        "{REPLAY_NOTICE} an earlier call with this `{KEY_ARGUMENT}`, from {time}. Nothing was run again. \
         A new action needs a new key."
    )
}

/// An error that invites a retry would otherwise be fetched again and again.
pub(crate) fn notice_of_id(record: &Record) -> String {
    let time = iso_8601(record.updated);
    format!(
        "{REPLAY_NOTICE} the task, from {time}. To start a new task, leave out `{RESUME_ARGUMENT}`."
    )
}
