//! Puts an outcome into a record, and takes it out again.

use std::error::Error;

use crate::catalog::Entry;
use crate::dispatch::call::outcome::Outcome;
use crate::dispatch::call::run::check_output;
use crate::dispatch::dispatcher::Dispatcher;
use crate::durable::{Ending, Lease, Record, State};
use crate::elicitation::{Capability, Round};
use crate::error::ToolError;
use crate::handler::{Output, Payload};
use crate::json::{Document, Serialized};
use crate::threads::Panic;

/// Says whether the store now has it.
pub(super) fn close(lease: &Lease, outcome: &Outcome, dispatcher: &Dispatcher) -> bool {
    let ending = match outcome {
        Outcome::Interrupted(late) => return close(lease, late, dispatcher),
        Outcome::Questions(round) if round.lacking.is_empty() => {
            let limit = dispatcher.settings.seal.lifetime_in_all();
            return lease.close(|record| record.wait(round, limit));
        }
        Outcome::Questions(round) => Ending::Lacking(Capability::declare(&round.lacking)),
        Outcome::Output(Output(Payload::Tool { structured, content, meta })) => Ending::Output {
            structured: structured.as_ref().map(|value| value.text().to_owned()),
            content: content.clone(),
            meta: meta.clone(),
        },
        Outcome::Error(error) if error.source().is_some_and(<dyn Error>::is::<Panic>) => {
            Ending::Fault(dispatcher.settings.as_shown(error).into_owned())
        }
        Outcome::Error(error) => Ending::Error(dispatcher.settings.as_shown(error).into_owned()),
        Outcome::Output(_) | Outcome::Task(_) => {
            Ending::Fault(ToolError::opaque("no tool's outcome"))
        }
    };
    lease.close(|record| record.end(ending))
}

pub(super) fn outcome_of(ending: Ending, entry: &Entry) -> Outcome {
    match ending {
        Ending::Output { structured, content, meta } => {
            let output = Output(Payload::Tool {
                structured: structured.map(Serialized::from_text),
                content,
                meta,
            });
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
            Outcome::Questions(Box::new(Round { lacking, ..Round::default() }))
        }
        Ending::Cancelled => Outcome::Error(ToolError::conflict(
            "this call was cancelled, and may have taken effect in part",
        )),
    }
}

/// The questions of a call that waits, for a client that can answer those that are `supported`.
pub(super) fn open_round(record: Record, supported: &[Capability]) -> Round {
    let mut round = Round { carried: record.carried, ..Round::default() };
    if let State::Waiting(open) = record.state {
        round.pending = open.into_values().map(|asked| (asked.key, asked.request)).collect();
    }
    let needed = round.pending.values().map(Capability::needed_for);
    round.lacking = needed.filter(|one| !supported.contains(one)).collect();
    round
}

pub(super) fn unknown(entry: &Entry) -> ToolError {
    ToolError::internal(format!(
        "{:?} was interrupted, and its outcome is unknown; find out whether it has taken effect before you call it anew",
        entry.definition
    ))
}
