//! `completion/complete`, for prompt arguments and template variables.

use crate::dispatch::access;
use crate::dispatch::call::run_callback;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::Failure;
use crate::handler::{Completion, Kind};
use crate::json::{Json, JsonWriter};
use crate::jsonrpc::{RpcError, object_at, string_at};

/// The protocol's limit.
const MAX_VALUES: usize = 100;

pub(crate) fn complete(request: &Request<'_>, out: &mut JsonWriter) -> Result<CallStatus, Failure> {
    let (reference, argument) =
        (object_at(request.params, "ref")?, object_at(request.params, "argument")?);
    let (kind, key) = match string_at(reference, "type")? {
        "ref/prompt" => (Kind::Prompt, string_at(reference, "name")?),
        "ref/resource" => (Kind::Resource, string_at(reference, "uri")?),
        _ => {
            let message = r#"`ref.type` must be "ref/prompt" or "ref/resource""#;
            return Err(RpcError::invalid_params(message).into());
        }
    };
    access::charge(request)?;
    let (name, typed) = (string_at(argument, "name")?, string_at(argument, "value")?);
    let entry =
        request.catalog.find(kind, key, &|entry| entry.is_listed_for(request.inbound.caller()));
    let entry = entry.ok_or_else(|| request.unknown(kind, key))?;
    access::authorize(request, entry, None)?;

    let completer = entry.definition.options.completers.iter().find(|(own, _)| own == name);
    let values = if let Some((_, suggest)) = completer {
        let completion = Completion { value: typed.to_owned(), arguments: filled_in(request) };
        let given = completion.arguments.iter().map(|(name, value)| (&**name, &**value));
        // A function that lists a folder would otherwise show what no read may reach.
        if given.chain([(name, typed)]).all(|(name, text)| entry.check_variable(name, text).is_ok())
        {
            run_callback(request, entry, |ctx| suggest(&completion, ctx))?
        } else {
            Vec::new()
        }
    } else {
        let choices =
            entry.input.schema.argument(name).map_or(&[][..], |argument| &argument.choices);
        choices.iter().filter(|value| starts_alike(value, typed)).cloned().collect()
    };
    Ok(request.succeed(out, |result| {
        result.key("completion").object(|completion| {
            completion.member("values", &values[..values.len().min(MAX_VALUES)]);
            completion
                .member("total", &values.len())
                .member("hasMore", &(values.len() > MAX_VALUES));
        });
    }))
}

/// The other arguments that the user has typed.
fn filled_in(request: &Request<'_>) -> Vec<(String, String)> {
    let arguments = request.param("context").and_then(|context| context.get("arguments"));
    let entries = arguments.and_then(Json::as_object).into_iter().flatten();
    entries
        .filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned())))
        .collect()
}

fn starts_alike(value: &str, typed: &str) -> bool {
    value.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
}
