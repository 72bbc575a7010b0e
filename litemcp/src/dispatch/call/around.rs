//! The second step: has an invocation run inside the user's middleware.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::invocation::Invocation;
use super::middleware::{Call, Next};
use super::outcome::Outcome;
use super::run::{check_output, check_size, run, suspended, within_size};

pub(crate) fn around(invocation: Invocation<'_>) -> Outcome {
    let Invocation { arguments, uri, supervision, replay } = invocation;
    let dispatcher = Arc::clone(&supervision.dispatcher);
    let ended = supervision.run(|entry, context| {
        let (uri, json) = (uri.as_deref(), arguments.root());
        let call = Call {
            entry,
            context,
            uri,
            json,
            arguments: OnceCell::new(),
            is_replay: replay.is_some(),
        };
        let innermost =
            |call: &Call<'_>| replay.as_ref().map_or_else(|| run(call), |replay| replay(call));
        let result = match &dispatcher.settings.middleware[..] {
            rest if rest.is_empty() || entry.definition.options.is_list => innermost(&call),
            rest => {
                context.per_call.has_middleware.store(true, Relaxed);
                context.per_call.is_in_middleware.store(true, Relaxed);
                let result = Next { rest, innermost: &innermost }.run(&call);
                context.set_in_middleware(false);
                let adapted = |output| match entry.adapter() {
                    Some(adapter) => adapter.deliver(&call, output),
                    None => Ok(output),
                };
                result
                    .and_then(adapted)
                    .and_then(|output| check_output(&output, entry).map(|()| output))
            }
        };
        // A suspension counts whatever was made of the error that stood for it.
        if call.has_open_question() {
            return Err(suspended());
        }
        let limit =
            dispatcher.settings.max_result_bytes.filter(|_| !entry.definition.options.is_list);
        let output = result.map_err(|error| within_size(error, limit))?;
        limit.map_or(Ok(()), |limit| check_size(&output, &call, limit))?;
        Ok(output)
    });
    let outcome = ended.result.map_or_else(Outcome::Error, Outcome::Output);
    if ended.is_answered { Outcome::Interrupted(Box::new(outcome)) } else { outcome }
}
