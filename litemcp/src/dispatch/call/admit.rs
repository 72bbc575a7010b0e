//! The first step: decides whether a call may run, and with which arguments.

use std::cell::Cell;
use std::time::Instant;

use super::invocation::Invocation;
use super::supervise::Supervision;
use super::target::Target;
use crate::catalog::Entry;
use crate::dispatch::request::Request;
use crate::dispatch::{access, headers, memory};
use crate::error::{Failure, ToolError};
use crate::handler::Kind;
use crate::json::{Document, Json, JsonCow};
use crate::jsonrpc::object_at;
use crate::schema::Admission;

pub(crate) fn admit<'t>(
    request: &Request<'_>,
    target: &'t Target<'_>,
) -> Result<Invocation<'t>, Failure> {
    let mut supervision = Supervision::start(request, target.entry)?;
    match check(request, target, &mut supervision) {
        Ok(arguments) => {
            request.inbound.is_repeatable.set(target.entry.hints().is_idempotent());
            let uri = target.uri().map(str::to_owned);
            Ok(Invocation { uri, ..Invocation::new(arguments, supervision) })
        }
        Err(failure) => Err(supervision.refuse(failure)),
    }
}

fn check<'t>(
    request: &Request<'_>,
    target: &'t Target<'_>,
    supervision: &mut Supervision,
) -> Result<JsonCow<'t>, Failure> {
    authorize(request, target)?;
    let arguments = validate(request, target, supervision)?;
    memory::reserve(request.claim, target.entry.input.schema.bytes_to_read(arguments.root()))?;
    if !request.dispatcher.settings.middleware.is_empty() {
        memory::reserve(request.claim, arguments.root().bytes_as_value())?;
    }
    supervision.hold(request.claim)?;
    Ok(arguments)
}

pub(crate) fn authorize(request: &Request<'_>, target: &Target<'_>) -> Result<(), Failure> {
    target.entry.steps().map_or(Ok(()), |kind| kind.authorize(request, target, None))?;
    access::authorize(request, target.entry, target.uri())
}

pub(crate) fn validate<'t>(
    request: &Request<'_>,
    target: &'t Target<'_>,
    supervision: &Supervision,
) -> Result<JsonCow<'t>, Failure> {
    let (entry, sent) = (target.entry, target.arguments());
    headers::check_mirrors(request.inbound, entry, sent)?;
    if entry.definition.kind == Kind::Prompt {
        object_at(request.params, "arguments")?;
    }
    if let Some(kind) = entry.steps() {
        for (name, value) in sent.as_object().into_iter().flatten() {
            kind.check_variable(entry, name, value.as_str().unwrap_or_default())?;
        }
    }
    let Some(changed) = apply_schema(request, entry, sent, supervision.context.deadline)? else {
        return Ok(JsonCow::Borrowed(sent));
    };
    if sent.as_object().is_none() {
        // The arguments came as JSON text, so the headers have not been held to them yet.
        headers::check_mirrors(request.inbound, entry, changed.root())?;
    }
    entry.steps().map_or(Ok(()), |kind| kind.authorize(request, target, Some(changed.root())))?;
    Ok(JsonCow::Owned(changed))
}

/// `Some` is what the handler gets in place of what was sent: mended, or with defaults.
pub(crate) fn apply_schema(
    request: &Request<'_>,
    entry: &Entry,
    sent: Json<'_>,
    deadline: Option<Instant>,
) -> Result<Option<Document<'static>>, Failure> {
    let (settings, shortage) = (&request.dispatcher.settings, Cell::new(None));
    let admission = Admission {
        repair: entry.input.repair,
        ignored: if entry.definition.kind == Kind::Tool {
            &settings.ignored_arguments
        } else {
            &[]
        },
        deadline,
        reserve: &|bytes| {
            memory::reserve(request.claim, bytes)
                .map_err(|failure| shortage.set(Some(failure)))
                .is_ok()
        },
    };
    let changed = entry.input.schema.check_and_mend(sent, admission);
    shortage.take().map_or_else(|| Ok(changed.map_err(ToolError::invalid_arguments)?), Err)
}
