//! The schema of a handler's arguments, with what the rest of the crate needs to know of it.

use std::collections::HashSet;

use serde_json::Value;

use super::mirror::{self, Mirror};
use super::validator::{Enforce, Origin, ROOT, Validator, check_keys};
use super::{Admission, Direction, Schema, Style, Types, Usage, reading, traverse};
use crate::error::Issue;
use crate::json::{Document, InOrder, Json, JsonCow, ORDER, Read, properties_in_order, to_text};

#[derive(Debug, Default)]
pub(crate) struct InputSchema {
    /// Absent where no schema was given, and so any object will do.
    validator: Option<Box<dyn Enforce>>,
    /// In the order of their declaration, where that is known.
    pub(crate) arguments: Vec<Argument>,
    pub(crate) mirrors: Vec<Mirror>,
    reader: Reader,
}

/// What the schema tells of the type that will read the arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Reader {
    /// It may be a `Value` or hold one, or be any type at all.
    #[default]
    Unknown,
    Derived,
    /// Serde may copy a value at each level, and try several variants on each copy.
    RecursiveEnum,
}

#[derive(Debug)]
pub(crate) struct Argument {
    pub(crate) name: String,
    pub(crate) description: Option<String>,
    pub(crate) is_required: bool,
    pub(crate) types: Types,
    /// Its values as a user would type them, if the schema lists them.
    pub(crate) choices: Vec<String>,
}

impl InputSchema {
    /// What is published where no schema was given.
    pub(crate) const ANY_OBJECT: &str = r#"{"type":"object","properties":{}}"#;

    /// Also gives the document to publish.
    #[cold]
    pub(super) fn new(
        schema: &Schema,
        style: Style,
        usage: Usage<'_>,
    ) -> Result<(Self, String), Vec<String>> {
        let origin = schema.origin();
        let (document, validator) = compile(schema, style, usage)?;
        if document["type"] != "object" || !validator.root_types().overlaps(Types::OBJECT) {
            let problem = r#"the root must have `"type": "object"`, as MCP demands; make the value a property"#;
            return Err(vec![problem.to_owned()]);
        }
        let mirrors = mirror::find(&document)?;

        // A root that only refers to another schema has its arguments there.
        let mut parts = validator
            .parts(ROOT)
            .into_iter()
            .filter_map(|id| document.pointer(&validator.places[id]));
        let holder = parts.find(|part| part.get("properties").is_some()).unwrap_or(&document);
        let (required, properties) = (traverse::required(holder), &holder["properties"]);
        let declared = properties_in_order(holder).into_iter().map(|(name, _)| &**name);
        // A foreign document has lost its order, but for that of `required`.
        let first = required.iter().copied().filter(|_| holder.get(ORDER).is_none());
        let (mut arguments, mut seen) = (Vec::new(), HashSet::new());
        for name in
            first.chain(declared).chain(required.iter().copied()).filter(|name| seen.insert(*name))
        {
            arguments.push(Argument::new(
                name,
                &properties[name],
                required.contains(&name),
                &validator,
            ));
        }
        let reader = match origin {
            Origin::Derived if validator.is_copied_at_any_depth() => Reader::RecursiveEnum,
            Origin::Derived if !validator.admits_anything_somewhere() => Reader::Derived,
            _ => Reader::Unknown,
        };
        Ok((
            Self { validator: Some(Box::new(validator)), arguments, mirrors, reader },
            to_text(&InOrder(&document)),
        ))
    }

    /// `Some` is what the handler gets in the place of `sent`: mended, or with defaults.
    pub(crate) fn check_and_mend(
        &self,
        sent: Json<'_>,
        admission: Admission<'_>,
    ) -> Result<Option<Document<'static>>, Vec<Issue>> {
        let changed = match &self.validator {
            Some(validator) => validator.check_and_mend(sent, admission)?,
            None => check_keys(sent).map(|()| None)?,
        };
        // Before 2019-09, a `type` beside a `$ref` counts for nothing.
        if changed.as_ref().map_or(sent, Document::root).as_object().is_none() {
            return Err(vec![Issue::new(String::new(), "expected an object".to_owned())]);
        }
        Ok(changed)
    }

    /// An upper estimate of the memory that the handler's own copy of the arguments takes.
    pub(crate) fn bytes_to_read(&self, arguments: Json<'_>) -> usize {
        match self.reader {
            Reader::Unknown => arguments.bytes_as_value(),
            Reader::Derived => arguments.bytes_as_struct(),
            Reader::RecursiveEnum => {
                arguments.bytes_as_value().saturating_add(arguments.bytes_of_copies())
            }
        }
    }

    /// Has `read` read valid arguments, and fails unless it has got exactly those.
    pub(crate) fn read(&self, arguments: Json<'_>, read: Read<'_>) -> Result<(), Issue> {
        match &self.validator {
            Some(validator) => validator.read(arguments, read),
            None => reading::read_unchecked(arguments, read),
        }
    }

    /// Admitted arguments in one form, whether they spell out a default or a `null`, or leave it out.
    pub(crate) fn without_defaults<'j>(&self, arguments: Json<'j>) -> JsonCow<'j> {
        let plain = self.validator.as_ref().and_then(|own| own.without_defaults(arguments));
        plain.map_or(JsonCow::Borrowed(arguments), JsonCow::Owned)
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }
}

/// Gives the document to publish, and its validator.
fn compile(
    schema: &Schema,
    style: Style,
    usage: Usage<'_>,
) -> Result<(Value, Validator), Vec<String>> {
    let amended = |mut document: Value| {
        usage
            .amendments
            .iter()
            .try_for_each(|amend| amend(&mut document))
            .map_err(|why| vec![why])?;
        Ok::<_, Vec<String>>(document)
    };
    #[cfg(feature = "schemars")]
    if let Some(derived) = schema.derive(Direction::Input, usage.read) {
        let document_in = |style| amended(derived.document(style));
        let plain_options = style.plain_options && !style.tolerates_null;
        let (validator, enforced) =
            reading::model::validator(Style { plain_options, ..style }, &document_in)?;
        derived.check(&validator, usage.read)?;
        let is_published = plain_options == style.plain_options;
        return Ok((if is_published { enforced } else { document_in(style)? }, validator));
    }
    let (origin, mut document) = (schema.origin(), schema.document(Direction::Input, style, None));
    if let (Origin::Foreign(_), Value::Object(root)) = (origin, &mut document) {
        root.entry("type").or_insert("object".into());
    }
    let document = amended(document)?;
    Validator::new(&document, origin).map(|validator| (document, validator))
}

impl Argument {
    #[cold]
    fn new(name: &str, schema: &Value, is_required: bool, validator: &Validator) -> Self {
        let types = validator.types_of(name);
        let listed = validator.choices_of(name).into_iter().filter(|value| !value.is_null());
        let mut choices: Vec<_> = listed
            .map(|value| value.as_str().map_or_else(|| to_text(value), str::to_owned))
            .collect();
        if choices.is_empty() && types == Types::BOOLEAN {
            choices = vec!["true".to_owned(), "false".to_owned()];
        }
        let description = schema["description"].as_str().map(str::to_owned);
        Self { name: name.to_owned(), description, is_required, types, choices }
    }
}
