//! The third step: runs the handler, and holds its output to the schema.

use std::any::Any;
use std::error::Error;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::json;

use super::middleware::Call;
use super::supervise::unfinished;
use crate::catalog::Entry;
use crate::error::{Misfit, ToolError};
use crate::handler::{Arguments, Kind, Output, Payload};
use crate::json::{JsonCow, to_text};
use crate::threads::catch;

/// It fails wherever the client will not get the output, so that middleware can undo the work.
pub(crate) fn run(call: &Call<'_>) -> Result<Output, ToolError> {
    if let Some(result) = call.context.result_of_key() {
        return result;
    }
    let attempt = Attempt::start(call);
    loop {
        let returned =
            attempt.inside(|| (call.entry.definition.handler)(attempt.arguments(), call.context));
        if let Some(returned) = attempt.conclude(returned.flatten()) {
            return attempt.finish(returned);
        }
    }
}

/// An extension's part in the runs of one handler, for a type that the handler returns.
pub(crate) trait Adapter: Send + Sync {
    /// The argument that middleware sees, and the handler does not. It chooses a part of one result.
    fn argument(&self) -> &'static str;

    /// Runs each time that a thread enters the handler's code. Its result is dropped when the thread leaves.
    fn enter(&self, call: &Call<'_>) -> Box<dyn Any>;

    /// `None` has the handler run again.
    fn conclude(
        &self,
        call: &Call<'_>,
        returned: Result<Output, ToolError>,
    ) -> Option<Result<Output, ToolError>>;

    /// Takes what the middleware has returned.
    fn deliver(&self, call: &Call<'_>, output: Output) -> Result<Output, ToolError>;
}

impl Entry {
    pub(crate) fn adapter(&self) -> Option<&'static dyn Adapter> {
        self.definition.options.hooks.first()
    }
}

/// One run of a handler. Middleware may ask for several.
pub(crate) struct Attempt<'a> {
    call: &'a Call<'a>,
    arguments: JsonCow<'a>,
    had_run: bool,
}

impl<'a> Attempt<'a> {
    pub(crate) fn start(call: &'a Call<'a>) -> Self {
        let hidden = call.entry.adapter().map(Adapter::argument);
        let arguments =
            hidden.map_or(JsonCow::Borrowed(call.json), |_| JsonCow::Owned(call.json.copy(hidden)));
        let this = Self { call, arguments, had_run: call.context.acts.has_run.swap(true, Relaxed) };
        // Middleware has given up an earlier run that succeeded, whose writes would otherwise be committed twice.
        if call.context.acts.holds_transaction.load(Relaxed) {
            let _ = this.inside(|| call.context.roll_back());
        }
        this
    }

    pub(crate) fn arguments(&self) -> Arguments<'_> {
        let input = &self.call.entry.input;
        Arguments { json: self.arguments.root(), whole: input.whole, schema: &input.schema }
    }

    /// Runs code as the handler's.
    pub(crate) fn inside<T>(&self, code: impl FnOnce() -> T) -> Result<T, ToolError> {
        self.set_inside(true);
        let _entered = self.call.entry.adapter().map(|adapter| adapter.enter(self.call));
        let result = catch(code);
        self.set_inside(false);
        result
    }

    /// `None` if the handler must run again.
    pub(crate) fn conclude(
        &self,
        returned: Result<Output, ToolError>,
    ) -> Option<Result<Output, ToolError>> {
        match self.call.entry.adapter() {
            Some(adapter) => adapter.conclude(self.call, returned),
            None => Some(returned),
        }
    }

    fn set_inside(&self, is_inside: bool) {
        if self.call.context.per_call.has_middleware.load(Relaxed) {
            self.call.context.set_in_middleware(!is_inside);
        }
    }

    pub(crate) fn finish(&self, returned: Result<Output, ToolError>) -> Result<Output, ToolError> {
        let (call, context) = (self.call, self.call.context);
        let returned = returned.map_err(ToolError::of_handler);
        let result = catch(|| check(call, returned?)).flatten();
        let result = result.inspect(|_| context.acts.note_run(None)).map_err(|mut error| {
            if error.take_refusal() {
                context.acts.has_run.store(self.had_run, Relaxed);
            } else if !call.has_open_question() {
                context.acts.note_run(Some(&error));
            }
            // Middleware may try again or answer by itself, and neither may commit the failed work.
            let _ = self.inside(|| context.roll_back());
            context.with_safe_policy(error)
        });
        if let Some(owner) =
            context.owner.get().filter(|_| context.per_call.has_middleware.load(Relaxed))
        {
            owner.keep(&result);
        }
        result
    }
}

fn check(call: &Call<'_>, output: Output) -> Result<Output, ToolError> {
    if call.has_open_question() {
        return Err(suspended());
    }
    if call.context.is_cut_short() {
        return Err(unfinished(call.entry, call.context));
    }
    check_output(&output, call.entry)?;
    Ok(output)
}

/// The error of a call that can go on only in a later request. The layer that has suspended it knows how.
pub(crate) fn suspended() -> ToolError {
    ToolError::from("a question is waiting for its answer").with_source(Suspended)
}

pub(crate) fn is_suspension(error: &ToolError) -> bool {
    error.source().is_some_and(<dyn Error>::is::<Suspended>)
}

#[derive(Debug)]
struct Suspended;

impl fmt::Display for Suspended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the call is suspended")
    }
}

impl Error for Suspended {}

pub(crate) fn check_size(output: &Output, call: &Call<'_>, limit: usize) -> Result<(), ToolError> {
    let size = output.size();
    if size <= limit {
        return Ok(());
    }
    let caution = match call.hints().is_idempotent() {
        true => "",
        false if call.context.acts.holds_transaction.load(Relaxed) => {
            ". Its transaction was rolled back"
        }
        false => ". The call has taken effect",
    };
    Err(ToolError::invalid_input(format!(
        "the result has {size} bytes, and may have {limit} (`max_result_bytes`); \
         ask for less, with a narrower query or a smaller page{caution}"
    )))
}

#[cold]
pub(crate) fn within_size(mut error: ToolError, limit: Option<usize>) -> ToolError {
    let size: usize = error.blocks().iter().map(|block| to_text(block).len()).sum();
    let Some(limit) = limit.filter(|limit| size > *limit) else { return error };
    let notice = format!(
        "Its {size} bytes of content were left out, since a result may have {limit} (`max_result_bytes`)."
    );
    *error.blocks_mut() = vec![json!({"type": "text", "text": notice})];
    error
}

pub(crate) fn check_output(output: &Output, entry: &Entry) -> Result<(), ToolError> {
    let expected =
        if entry.definition.kind == Kind::Method { Kind::Tool } else { entry.definition.kind };
    if output.kind() != expected {
        let (given, definition) = (output.kind(), &entry.definition);
        return Err(ToolError::opaque(format!(
            "middleware gave {definition:?} a {given}'s output"
        )));
    }
    let (Payload::Tool { structured, .. }, Some(schema)) = (&output.payload, &entry.output) else {
        return Ok(());
    };
    // The reasons quote the result, which the client was not meant to get in this form.
    let withheld =
        || ToolError::internal("the tool has run, but its result does not fit its output schema");
    let structured =
        structured.as_ref().ok_or_else(|| withheld().with_source("it has no structured value"))?;
    let document = structured.document().map_err(|why| withheld().with_source(why.to_string()))?;
    schema
        .check(document.root())
        .map_err(|issues| withheld().with_source(Misfit { issues, is_derived: schema.is_derived }))
}
