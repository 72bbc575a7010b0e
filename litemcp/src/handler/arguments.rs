//! Reads valid arguments into the handler's type, as the schema means them or not at all.

use std::cell::Cell;
use std::iter;

use serde::de::DeserializeOwned;
use serde::de::value::MapDeserializer;

use crate::error::{Issue, ToolError};
use crate::json::attempts::{self, Tally};
use crate::json::{Json, Position, ReadError};
use crate::schema::{InputSchema, Risks};
use crate::text::shorten;

const CONTESTED: &str = "the tool would read this as an earlier variant of its untagged enum, which it does \
    not fit. The tool's author must add `#[serde(tag = \"..\")]` or `#[serde(deny_unknown_fields)]` to the \
    enum, or put the variant that fits first";

/// Reads the handler's type, and keeps it.
type Read<'r> = &'r dyn Fn(Json<'_>) -> Result<(), ReadError>;

/// Arguments that have passed their schema.
#[derive(Clone, Copy, Debug)]
pub struct Arguments<'a> {
    pub(crate) json: Json<'a>,
    /// The parameter that takes the whole object, if one does.
    pub(crate) whole: Option<&'static str>,
    pub(crate) schema: &'a InputSchema,
}

impl Arguments<'_> {
    pub(crate) fn read<T: DeserializeOwned>(self) -> Result<T, ToolError> {
        self.read_with(|json| T::deserialize(json))
    }

    /// Reads the struct that an attribute made of a function's parameters.
    pub(crate) fn read_parameters<T: DeserializeOwned>(self) -> Result<T, ToolError> {
        let Some(name) = self.whole else { return self.read() };
        self.read_with(|json| T::deserialize(MapDeserializer::new(iter::once((name, json)))))
    }

    fn read_with<T>(self, read: impl Fn(Json<'_>) -> Result<T, ReadError>) -> Result<T, ToolError> {
        let last = Cell::new(None);
        self.read_exactly(&|json| read(json).map(|value| last.set(Some(value))))?;
        last.into_inner().ok_or_else(|| ToolError::opaque("the arguments were not read"))
    }

    fn read_exactly(self, read: Read<'_>) -> Result<(), ToolError> {
        let risks = self.schema.risks(self.json);
        if risks.integer_keys.is_empty() {
            return self.read_from(self.json, &risks, read);
        }
        // In serde's own copy, a key is read only as the type that it was given as. A string type can
        // have the same schema as an integer, so the keys are then tried as they came.
        let keyed = self.json.with_integer_keys(&risks.integer_keys);
        self.read_from(keyed.root().at(self.json.position()), &risks, read)
            .or_else(|error| self.read_from(self.json, &risks, read).or(Err(error)))
    }

    /// `json` has the same positions as the arguments.
    fn read_from(self, json: Json<'_>, risks: &Risks, read: Read<'_>) -> Result<(), ToolError> {
        if let Some(member) = read_as_field(json, &risks.unnamed, read) {
            return Err(self.refusal(member, "this name is not in the schema".to_owned()));
        }
        let explained = || read(json).map_err(|error| self.explain(json, &error, read));
        let (result, Tally { failures, .. }) =
            attempts::bounded(json, explained).ok_or_else(|| {
                let why = "too many of its forms would have to be tried; nest it less deeply";
                self.refusal(json.position(), why.to_owned())
            })?;
        result?;
        // Each variant that serde passes over is one failure, so their count can show that it chose rightly.
        match risks.contested {
            Some(value) if risks.failures.is_none_or(|expected| failures < expected) => {
                Err(self.refusal(value, CONTESTED.to_owned()))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn explain(self, json: Json<'_>, error: &ReadError, read: Read<'_>) -> ToolError {
        let at = json.blame(error, &|json| read(json).err());
        let message = shorten(&error.to_string(), 300).replace(char::is_control, " ");
        match self.schema.form_at(self.json, at) {
            Some(form) => self.refusal(at, format!("expected {form}: {message}")),
            None => self.refusal(at, message),
        }
    }

    #[cold]
    fn refusal(self, at: Position, message: String) -> ToolError {
        let path = shorten(&self.json.path_to(at), 200).into_owned();
        ToolError::invalid_arguments(vec![Issue::new(path, message)]).into_refusal()
    }
}

/// The first of `members` that a field takes, under an alias or a name that its schema skips.
///
/// Serde shows no names for a flattened or tagged type. But a field refuses a member that comes twice,
/// which a map accepts and an unknown name ignores.
fn read_as_field(json: Json<'_>, members: &[Position], read: Read<'_>) -> Option<Position> {
    let has_field = |members: &[Position]| {
        let repeated = json.with_repeats(members);
        attempts::bounded(repeated.root(), || read(repeated.root()))
            .is_none_or(|(_, tally)| tally.has_repeated_field)
    };
    if members.is_empty() || !has_field(members) {
        return None;
    }
    let up_to = |last: &Position| &members[..members.partition_point(|member| member <= last)];
    members.get(members.partition_point(|last| !has_field(up_to(last)))).copied()
}
