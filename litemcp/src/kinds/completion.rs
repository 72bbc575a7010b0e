//! `completion/complete`, for the arguments of prompts and the variables of templates.

use std::sync::Arc;

use crate::dispatch::call::run_callback;
use crate::dispatch::{CallStatus, Methods, Request, access};
use crate::error::{Failure, ToolError};
use crate::handler::{CallContext, Definition, Kind};
use crate::json::{Json, JsonWriter};
use crate::jsonrpc::{RpcError, object_at, string_at};
use crate::schema::{Argument, InputSchema, Types};

pub(super) static METHODS: &dyn Methods = &Complete;

type Completer =
    Arc<dyn Fn(&Completion, &CallContext) -> Result<Vec<String>, ToolError> + Send + Sync>;

/// The functions of a definition, by the name of the argument that each completes.
#[derive(Clone, Default)]
pub(super) struct Completers(pub(super) Vec<(String, Completer)>);

impl Completers {
    fn of(definition: &Definition) -> &[(String, Completer)] {
        definition.options.extensions.get().map_or(&[], |Self(all)| all)
    }

    /// Gives a sentence for each function that completes no known name.
    pub(super) fn check(definition: &Definition, is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
        let unknown = Self::of(definition).iter().filter(|(name, _)| !is_known(name));
        unknown
            .map(|(name, _)| format!("it completes `{name}`, which is none of its arguments"))
            .collect()
    }
}

/// Prompt arguments and URI variables are single strings.
pub(super) fn check_strings_can_express(schema: &InputSchema, noun: &str) -> Vec<String> {
    let is_complex =
        |one: &&Argument| !one.types.overlaps(Types::STRING | Types::NUMBER | Types::BOOLEAN);
    let problem = |Argument { name, types, .. }: &Argument| {
        format!(
            "the {noun} `{name}` is {types}, but it arrives as one string; \
             make it a string, a number, a boolean or an enum of names"
        )
    };
    schema.arguments.iter().filter(is_complex).map(problem).collect()
}

/// What a user has typed so far into an argument of a prompt or a variable of a template.
///
/// ```
/// use litemcp::prelude::*;
///
/// fn languages(typed: &Completion, _: &CallContext) -> Result<Vec<String>, ToolError> {
///     let all = ["rust", "ruby", "python"].map(String::from);
///     Ok(all.into_iter().filter(|name| name.starts_with(typed.value())).collect())
/// }
///
/// let prompt = Prompt::new("review", "Reviews code", |_: Value, _| Ok("Review it."))
///     .input(zod::object().field("language", zod::string()))
///     .complete("language", languages);
/// ```
#[derive(Clone, Debug)]
pub struct Completion {
    pub(crate) value: String,
    pub(crate) arguments: Vec<(String, String)>,
}

impl Completion {
    /// The text so far. It has not been validated.
    pub fn value(&self) -> &str {
        &self.value
    }

    /// Another argument that the user has already filled in.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
    }
}

struct Complete;

impl Methods for Complete {
    fn serve(
        &self,
        request: &Request<'_>,
        out: &mut JsonWriter,
    ) -> Result<Option<CallStatus>, Failure> {
        request.asks_for("completion/complete").then(|| complete(request, out)).transpose()
    }
}

/// The protocol's limit.
const MAX_VALUES: usize = 100;

fn complete(request: &Request<'_>, out: &mut JsonWriter) -> Result<CallStatus, Failure> {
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

    let completer = Completers::of(&entry.definition).iter().find(|(own, _)| own == name);
    let values = if let Some((_, suggest)) = completer {
        let completion = Completion { value: typed.to_owned(), arguments: filled_in(request) };
        let given = completion.arguments.iter().map(|(name, value)| (&**name, &**value));
        // A function that lists a folder would otherwise show what no read may reach.
        if given.chain([(name, typed)]).all(|(name, text)| {
            entry.steps().is_none_or(|kind| kind.check_variable(entry, name, text).is_ok())
        }) {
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
