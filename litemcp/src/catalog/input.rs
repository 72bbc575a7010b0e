//! Works out a definition's input schema.

use super::environment::Environment;
use crate::handler::{Arguments, Definition, Kind};
use crate::json::{Document, Json, Read, Trial};
use crate::schema::{InputSchema, Repair, Style, Usage};

pub(crate) struct Input {
    pub(crate) schema: InputSchema,
    pub(crate) repair: Repair,
    /// The parameter that takes the whole arguments object, if one does.
    pub(crate) whole: Option<&'static str>,
}

/// Whether the type needs members, or has fields for some. A `Value`, a map and `()` have none.
fn has_fields(read: Read<'_>) -> bool {
    let trial = Trial::of(Document::empty_object().root(), read);
    !trial.errors.is_empty() || trial.fields.is_some_and(|fields| !fields.is_empty())
}

impl Input {
    /// Also gives the document to publish.
    pub(crate) fn new(
        definition: &Definition,
        environment: &Environment,
    ) -> Result<(Self, String), Vec<String>> {
        let (options, signature) = (&definition.options, &definition.options.signature);
        let repair = match definition.kind {
            Kind::Tool | Kind::Method if environment.lenient => Repair::Lenient,
            Kind::Tool | Kind::Method => Repair::Never,
            Kind::Resource | Kind::Prompt => Repair::FromStrings,
        };
        let style = Style {
            raw: options.raw_schemas,
            closed: !options.allow_unknown_arguments && !environment.allows_unknown_arguments,
            plain_options: repair != Repair::Never,
            tolerates_null: repair == Repair::Lenient,
            ..Style::default()
        };
        let (whole, unchecked) = (signature.whole, InputSchema::default());
        let read = |json: Json<'_>| {
            signature
                .read
                .map_or(Ok(()), |read| read(Arguments { json, whole, schema: &unchecked }))
        };
        let (schema, document) = match &options.input {
            Some(schema) => {
                let read = signature.read.is_some().then_some(&read as Read<'_>);
                schema.as_input(style, Usage { amendments: &options.amendments, read })?
            }
            None if definition.kind != Kind::Resource && has_fields(&read) => {
                let fix = "add `.input(litemcp::schemars::from_schemars::<Args>())` with the type of its arguments, or a `zod` schema";
                return Err(vec![format!(
                    "no argument is named, but the handler reads some; {fix}"
                )]);
            }
            None => (InputSchema::default(), InputSchema::ANY_OBJECT.to_owned()),
        };
        Ok((Self { schema, repair, whole: signature.whole }, document))
    }
}
