//! The third step: runs the handler, and holds its output to the schema.

use super::middleware::Call;
use super::supervise::unfinished;
use crate::catalog::Entry;
use crate::error::{Misfit, ToolError};
use crate::handler::{Arguments, Output, Payload};

/// It fails wherever the client will not get the output, so that middleware can undo the work.
pub(super) fn run(call: &Call<'_>) -> Result<Output, ToolError> {
    let Call { entry, context, json, .. } = *call;
    let arguments = Arguments { json, whole: entry.input.whole, schema: &entry.input.schema };
    let output = (entry.definition.handler)(arguments, context)?;
    if call.has_open_question() {
        return Err("a question is waiting for its answer".into());
    }
    if context.is_cut_short() {
        return Err(unfinished(entry, context));
    }
    check_output(&output, entry)?;
    Ok(output)
}

pub(super) fn check_size(output: &Output, entry: &Entry, limit: usize) -> Result<(), ToolError> {
    let size = output.size();
    if size <= limit {
        return Ok(());
    }
    let caution = if entry.hints().is_idempotent() { "" } else { ". The call has taken effect" };
    Err(ToolError::invalid_input(format!(
        "the result has {size} bytes, and may have {limit} (`max_result_bytes`); \
         ask for less, with a narrower query or a smaller page{caution}"
    )))
}

pub(super) fn check_output(output: &Output, entry: &Entry) -> Result<(), ToolError> {
    if output.kind() != entry.definition.kind {
        let (given, definition) = (output.kind(), &entry.definition);
        return Err(ToolError::opaque(format!(
            "middleware gave {definition:?} a {given}'s output"
        )));
    }
    let (Payload::Tool { structured, .. }, Some(schema)) = (&output.0, &entry.output) else {
        return Ok(());
    };
    // The reasons quote the result, which the client was not meant to get in this form.
    let withheld = || ToolError::internal("the tool's result does not fit its output schema");
    let structured =
        structured.as_ref().ok_or_else(|| withheld().with_source("it has no structured value"))?;
    let document = structured.document().map_err(|why| withheld().with_source(why.to_string()))?;
    schema.check(document.root()).map_err(|issues| withheld().with_source(Misfit(issues)))
}
