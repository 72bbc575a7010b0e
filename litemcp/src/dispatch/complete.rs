//! `completion/complete`, for prompt arguments and template variables.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Dispatcher;
use super::message::{Call, invalid_params, object_at, string_at};
use super::reply::{Done, Failure};
use crate::definition::{Completion, Kind};
use crate::json::{Json, Writer};
use crate::schema::{Types, Validator};

/// The protocol's limit.
const MAX_VALUES: usize = 100;

impl Dispatcher {
    pub(super) fn complete(
        self: &Arc<Self>,
        call: &Call<'_>,
        out: &mut Vec<u8>,
    ) -> Result<Done, Failure> {
        let (reference, argument) =
            (object_at(call.params, "ref")?, object_at(call.params, "argument")?);
        let (kind, key) = match string_at(reference, "type")? {
            "ref/prompt" => (Kind::Prompt, string_at(reference, "name")?),
            "ref/resource" => (Kind::Resource, string_at(reference, "uri")?),
            _ => {
                return Err(
                    invalid_params(r#"`ref.type` must be "ref/prompt" or "ref/resource""#).into()
                );
            }
        };
        let (name, typed) = (string_at(argument, "name")?, string_at(argument, "value")?);
        let entry = self.catalog.shelves().get(kind, key).cloned();
        let entry = entry.filter(|entry| entry.is_open_to(call.sender.caller.as_ref()));
        let entry = entry.ok_or_else(|| self.unknown(kind, key, call))?;
        self.charge(call)?;
        self.authorize(call, &entry)?;

        let mut values = match entry.definition.options.completers.iter().find(|(n, _)| n == name) {
            Some((_, suggest)) => {
                let completion = Completion { value: typed.to_owned(), arguments: filled_in(call) };
                let ctx = self.context(call, &entry)?;
                self.supervise(call, &entry, &ctx, || suggest(&completion, &ctx))??
            }
            None => from_schema(&entry.input.validator, name, typed),
        };
        let total = values.len();
        values.truncate(MAX_VALUES);
        let completion = json!({"values": values, "total": total, "hasMore": total > MAX_VALUES});
        out.raw(r#""completion":"#).value(&completion).raw(",");
        Ok(Done::Complete)
    }
}

fn filled_in(call: &Call<'_>) -> Vec<(String, String)> {
    let arguments = call.param("context").and_then(|context| context.get("arguments"));
    let entries = arguments.and_then(Json::as_object).into_iter().flatten();
    entries
        .filter_map(|(name, value)| Some((name.to_owned(), value.as_str()?.to_owned())))
        .collect()
}

fn from_schema(validator: &Validator, name: &str, typed: &str) -> Vec<String> {
    let booleans = [Value::Bool(true), Value::Bool(false)];
    let mut choices = validator.choices_of(name);
    if choices.is_empty() && validator.types_of(name) == Types::BOOLEAN {
        choices.extend(&booleans);
    }
    let spelled = choices.into_iter().filter(|value| !value.is_null());
    let spelled =
        spelled.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let starts_alike =
        |value: &String| value.get(..typed.len()).is_some_and(|s| s.eq_ignore_ascii_case(typed));
    spelled.filter(starts_alike).collect()
}
