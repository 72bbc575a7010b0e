//! Decides who may hear of changes to a resource.

use super::Settings;
use crate::dispatch::Request;
use crate::dispatch::call::admit::{admit, authorize, validate};
use crate::dispatch::call::run::is_suspension;
use crate::dispatch::call::{Outcome, Supervision, Target, around};
use crate::error::{Failure, ToolError};
use crate::handler::Arguments;
use crate::text::quoted;

/// Whether [`vet_subscription`] would run a guard or a handler for `uri`, which costs as much as a call.
pub(crate) fn runs_user_code(request: &Request<'_>, uri: &str) -> bool {
    Target::at_uri(request, uri).is_some_and(|target| {
        Settings::of(&target.entry.definition).guard.is_some()
            || request.dispatcher.catalog.has_callers(request.inbound.caller())
    })
}

/// Fails unless the sender may subscribe to `uri`. Says whether a guard or a read has allowed it.
pub(crate) fn vet_subscription(request: &Request<'_>, uri: &str) -> Result<bool, Failure> {
    let has_callers = request.dispatcher.catalog.has_callers(request.inbound.caller());
    let Some(target) = Target::at_uri(request, uri) else {
        // Where everyone may read the same, a URI that nothing serves yet may be added later.
        let not_found = || ToolError::not_found(format!("no resource at {}", quoted(uri))).into();
        return if has_callers { Err(not_found()) } else { Ok(false) };
    };
    let Some(allow) = &Settings::of(&target.entry.definition).guard else {
        return if has_callers { read(request, &target) } else { authorize(request, &target) }
            .map(|()| has_callers);
    };
    authorize(request, &target)?;
    let supervision = Supervision::start(request, target.entry)?;
    let variables = match validate(request, &target, &supervision) {
        Ok(variables) => variables,
        Err(failure) => return Err(supervision.refuse(failure)),
    };
    let schema = &target.entry.input.schema;
    let variables = Arguments { json: variables.root(), whole: None, schema };
    supervision.run(|_, ctx| allow(variables, ctx)).into_result()?;
    Ok(true)
}

/// Only the handler and the middleware know whether this caller may read this URI.
fn read(request: &Request<'_>, target: &Target<'_>) -> Result<(), Failure> {
    let invocation = admit(request, target)?;
    match around(invocation) {
        Outcome::Output(_) => Ok(()),
        Outcome::Error(error) if !is_suspension(&error) => Err(error.into()),
        Outcome::Interrupted(_) => Err(Failure::AnsweredElsewhere),
        _ => Err(ToolError::forbidden("reading this needs the answer to a question").into()),
    }
}
