//! Puts an outcome into a record, and takes it out again.

use std::error::Error;
use std::sync::atomic::Ordering::Relaxed;

use crate::catalog::Entry;
use crate::dispatch::call::Outcome;
use crate::dispatch::call::run::check_output;
use crate::dispatch::{Dispatcher, Settings};
use crate::error::{ErrorCode, ToolError};
use crate::extensions::durable::owner::Durable;
use crate::extensions::durable::{Ending, Record, State};
use crate::extensions::elicitation::{Capability, Round, Seal};
use crate::handler::{CallContext, OpenPage, Output, Payload};
use crate::json::{Document, Serialized};
use crate::threads::{Panic, lock};

/// Records what the handler gave, so that middleware can judge it anew at each delivery. `outcome` is what the
/// middleware has made of that. Says whether a client may be told.
pub(crate) fn close(outcome: &Outcome, context: &CallContext, dispatcher: &Dispatcher) -> bool {
    let Some(Durable { lease, result, is_resumed, .. }) = Durable::of(context) else {
        return false;
    };
    let settings = &dispatcher.settings;
    let outcome = if let Outcome::Interrupted(late) = outcome { late } else { outcome };
    let of_handler = lock(result).take();
    let (ending, error) = match (outcome, &of_handler) {
        (Outcome::Interim(_), _) => {
            let round = context.round().clone();
            if round.lacking.is_empty() {
                return lease
                    .close(|record| record.wait(&round, Seal::of(dispatcher).lifetime_in_all()));
            }
            (Ending::Lacking(Capability::declare(&round.lacking)), None)
        }
        (Outcome::Error(last), Some(Err(own))) => (ending_of_error(own, settings), Some(last)),
        // Only its delivery has failed.
        (Outcome::Error(_), Some(Ok(output))) if context.acts.has_result.load(Relaxed) => {
            (ending_of_output(output), None)
        }
        // A success within the handler's own transaction has been rolled back, or its commit has failed.
        (Outcome::Error(error), _) | (_, Some(Err(error))) => {
            (ending_of_error(error, settings), Some(error))
        }
        (_, Some(Ok(output))) | (Outcome::Output(output), None) => (ending_of_output(output), None),
        (Outcome::Interrupted(_), None) => {
            (Ending::Fault(ToolError::opaque("no tool's outcome")), None)
        }
    };
    let is_refused = error.is_some() && !context.acts.has_run.load(Relaxed);
    let invites_retry = error.is_some_and(ToolError::is_retryable)
        || matches!(&ending, Ending::Error(own) if own.is_retryable());
    let allows_new_run = is_refused
        || matches!(ending, Ending::Lacking(_))
        || (invites_retry && !context.has_acted());
    // A refusal that rests on an answer would be the same for every later request.
    let may_pass = |error: &ToolError| {
        error.is_retryable()
            || matches!(error.code(), ErrorCode::Forbidden | ErrorCode::Unauthorized)
    };
    let is_postponed = is_refused
        && *is_resumed
        && error.is_some_and(may_pass)
        && context.round().asked.is_empty();
    lease.close(|record| {
        if is_postponed && record.digest.is_none() {
            // Only this request is refused. The task waits, as one that has lapsed, for one that is not.
            (record.lease_ms, record.is_refusal) = (0, true);
            return;
        }
        let is_refusal = is_refused && record.carried.steps() == 0;
        let is_spent = is_refusal || (allows_new_run && record.digest.is_some());
        // A new run needs the steps. Middleware needs the arguments, and the answers to its own questions.
        if is_spent || !settings.middleware.is_empty() {
            record.carried = context.round().carried.clone();
            record.end_keeping_the_rest(ending);
        } else {
            record.end(ending);
        }
        (record.is_spent, record.is_refusal) = (is_spent, is_refusal);
    })
}

fn ending_of_output(Output { payload, page }: &Output) -> Ending {
    let Payload::Tool { structured, content, meta } = payload else {
        return Ending::Fault(ToolError::opaque("no tool's outcome"));
    };
    let structured = structured.as_ref().map(|value| value.text().to_owned());
    let page = page.as_ref().map(|page| page.is_whole_text);
    Ending::Output { structured, content: content.clone(), meta: meta.clone(), page }
}

fn ending_of_error(error: &ToolError, settings: &Settings) -> Ending {
    let shown = settings.as_shown(error).into_owned();
    if error.source().is_some_and(<dyn Error>::is::<Panic>) {
        Ending::Fault(shown)
    } else {
        Ending::Error(shown)
    }
}

/// Whether a call that has lost its process may be run again.
pub(crate) fn may_run_again(record: &Record, entry: &Entry) -> bool {
    record.is_refusal || (entry.hints().is_idempotent() && !record.is_committing)
}

pub(crate) fn cancelled() -> ToolError {
    ToolError::conflict("this call was cancelled, and may have taken effect in part")
}

pub(crate) fn outcome_of(ending: Ending, entry: &Entry) -> Outcome {
    match ending {
        Ending::Output { structured, content, meta, page } => {
            let structured = structured.map(Serialized::from_text);
            let page = page.map(|is_whole_text| Box::new(OpenPage { is_whole_text, texts: None }));
            let output = Output { payload: Payload::Tool { structured, content, meta }, page };
            // Another build of the server may have recorded it.
            match check_output(&output, entry) {
                Ok(()) => Outcome::Output(output),
                Err(cause) => {
                    let message = "the call has run, but its recorded result does not fit the tool's output schema";
                    Outcome::Error(ToolError::internal(message).with_source(cause))
                }
            }
        }
        Ending::Error(error) | Ending::Fault(error) => Outcome::Error(error),
        Ending::Lacking(required) => {
            let required = Document::from_value(&required);
            let lacking =
                required.map(|all| Capability::declared_in(all.root())).unwrap_or_default();
            Outcome::Interim(Box::new(Round { lacking, ..Round::default() }))
        }
        Ending::Cancelled => Outcome::Error(cancelled()),
    }
}

/// The questions of a call that waits, for a client that can answer those that are `supported`.
pub(crate) fn open_round(record: Record, supported: &[Capability]) -> Round {
    let mut round = Round { carried: record.carried, ..Round::default() };
    if let State::Waiting(open) = record.state {
        round.pending = open.into_values().map(|asked| (asked.key, asked.request)).collect();
    }
    let needed = round.pending.values().map(Capability::needed_for);
    round.lacking = needed.filter(|one| !supported.contains(one)).collect();
    round
}

pub(crate) fn unknown(entry: &Entry) -> ToolError {
    ToolError::internal(format!(
        "{:?} was interrupted, and its outcome is unknown; find out whether it has taken effect before you call it again",
        entry.definition
    ))
}
