//! The one pipeline of `tools/call`, `resources/read` and `prompts/get`.

mod admit;
#[cfg(feature = "elicitation")]
mod answers;
mod around;
#[cfg(feature = "tasks")]
mod durable;
mod encode;
mod invocation;
mod middleware;
mod outcome;
mod run;
mod subscription;
mod supervise;
mod target;

#[cfg(feature = "tasks")]
pub(super) use durable::{Task, demand_extension};
pub(crate) use middleware::Middleware;
pub use middleware::{Call, Next};
pub(super) use subscription::vet_subscription;
pub(super) use supervise::run_callback;

use self::invocation::Invocation;
use self::outcome::Outcome;
use self::target::Target;
use super::event::CallStatus;
use super::request::Request;
use crate::error::Failure;
use crate::handler::Kind;
use crate::json::JsonWriter;

/// The whole way of a call.
pub(super) fn call(
    kind: Kind,
    request: &Request<'_>,
    out: &mut JsonWriter,
) -> Result<CallStatus, Failure> {
    // The rate limit; then which entry of the catalog is meant, and with which arguments.
    let target = Target::find(kind, request)?;

    // Scopes, hooks, headers and validation, under the time limit. No handler has run if this fails.
    let invocation = admit::admit(request, &target)?;

    // The middleware, and within it `run`: the handler, with its output checked.
    // Neither step knows of the request, its revision or its transport.
    let outcome = perform(request, invocation)?;

    // An older client does not call again with its answers, so the further rounds are run here.
    #[cfg(feature = "elicitation")]
    let outcome = run_rounds(request, &target, outcome)?;

    // The reply, in the form of the client's revision.
    encode::encode(outcome, request, &target, out)
}

/// A durable call is run unless its record shows that it has been, or is being.
#[cfg_attr(not(feature = "elicitation"), expect(unused_variables, clippy::unnecessary_wraps))]
fn perform(request: &Request<'_>, invocation: Invocation<'_>) -> Result<Outcome, Failure> {
    #[cfg(feature = "tasks")]
    if invocation.supervision.entry.definition.options.durability.has_record() {
        return durable::call(request, invocation);
    }
    #[cfg(feature = "elicitation")]
    if request.param("requestState").is_some() {
        return run_with_answers(request, invocation);
    }
    Ok(around::around(invocation))
}

#[cfg(feature = "elicitation")]
fn run_with_answers(request: &Request<'_>, invocation: Invocation<'_>) -> Result<Outcome, Failure> {
    let context = std::sync::Arc::clone(&invocation.supervision.context);
    let spent = answers::Spent::take(
        request,
        &invocation.supervision.entry,
        &crate::threads::lock(&context.round),
    );
    let spent = match spent {
        Ok(spent) => spent,
        Err(error) => return Err(invocation.supervision.refuse(error.into())),
    };
    let outcome = around::around(invocation);
    if let Some(spent) = spent {
        spent.settle(&outcome, &context);
    }
    Ok(outcome)
}

#[cfg(feature = "elicitation")]
fn run_rounds(
    request: &Request<'_>,
    target: &Target<'_>,
    mut outcome: Outcome,
) -> Result<Outcome, Failure> {
    /// A question that changes in each round is never answered.
    const MAX_ROUNDS: usize = 100;
    for _ in 0..MAX_ROUNDS {
        let round = match outcome {
            Outcome::Questions(round) if request.record.negotiated.is_older() => round,
            _ => return Ok(outcome),
        };
        let carried = super::session::ask(request, *round)?;
        let invocation = admit::admit(request, target)?;
        crate::threads::lock(&invocation.supervision.context.round).carried = carried;
        outcome = perform(request, invocation)?;
    }
    Err(crate::elicitation::older::not_asked(&format!(
        "the call is still asking after {MAX_ROUNDS} rounds"
    ))
    .into())
}
