//! Generates the document of a Rust type.

mod flattened;
mod portable;
mod probe;
mod sample;
mod strict;

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use self::probe::Findings;
use super::reading::{CONTESTED, model};
use super::traverse::{self, take};
use super::validator::{Enforce, Validator};
use super::{Direction, Style};
use crate::json::{Document, MAX_DEPTH, ORDER, Read};
use crate::text::{rustdoc, shorten};

/// Marks a property whose type reads `null`, but refuses to be left out. The server fills `null` in.
pub(super) const FILLED: &str = "x-litemcp-filled";
/// Marks a property that may belong to a flattened `Option`.
pub(super) const FLATTENED: &str = "x-litemcp-flattened";

/// `SchemaGenerator::subschema_for`, for one type.
pub(crate) type Generate = fn(&mut SchemaGenerator) -> schemars::Schema;

/// What `schemars` has generated, corrected by what the type really reads.
pub(super) struct Derived {
    document: Value,
    findings: Findings,
}

impl Derived {
    /// `read` reads a value as the type.
    pub(super) fn new(generate: Generate, direction: Direction, read: Option<Read<'_>>) -> Self {
        let (mut document, mut has_default) = (generated(generate, direction), false);
        traverse::rewrite(&mut document, &mut |schema| {
            has_default |= schema.get("default").is_some();
            if let Some(Value::String(text)) = schema.get_mut("description") {
                rustdoc::render(text);
            }
            if let (Direction::Input, Some(float @ ("float" | "double"))) =
                (direction, schema["format"].as_str())
            {
                schema[model::FLOAT] = float.into();
            }
            // This much of the order of the fields is known without asking serde.
            if schema["properties"].is_object() && schema["required"].is_array() {
                schema[ORDER] = schema["required"].clone();
            }
        });
        if has_default {
            drop_changing_defaults(&mut document, &generated(generate, direction));
        }
        if direction == Direction::Input {
            flattened::separate_variants(&mut document, &[]);
        }
        // A type that reads anything, as `Value` does, has no form of its own to disagree with.
        let is_typed =
            |read: &Read<'_>| Document::parse("0", 0).is_ok_and(|any| read(any.root()).is_err());
        let findings = read
            .filter(is_typed)
            .map(|read| probe::reconcile(&mut document, read))
            .unwrap_or_default();
        Self { document, findings }
    }

    #[cold]
    pub(super) fn document(&self, style: Style) -> Value {
        Self::styled(self.document.clone(), style)
    }

    pub(super) fn into_document(self, style: Style) -> Value {
        Self::styled(self.document, style)
    }

    fn styled(mut document: Value, style: Style) -> Value {
        if style.as_serde_reads {
            traverse::rewrite(&mut document, &mut model::drop_constraints);
        }
        if !style.raw {
            portable::make_portable(&mut document, style);
        }
        if style.closed {
            strict::close_all(&mut document);
        }
        document
    }

    /// Fails if the type does not get a sample that fits its schema.
    #[cold]
    pub(super) fn check(
        &self,
        validator: &Validator,
        read: Option<Read<'_>>,
    ) -> Result<(), Vec<String>> {
        let contested = self.findings.of_untagged_variants.iter().find_map(|text| {
            let sample = Document::parse(text, MAX_DEPTH).ok()?;
            validator.check(sample.root()).ok()?;
            let issue = validator
                .read(sample.root(), read?)
                .err()
                .filter(|issue| issue.message() == CONTESTED)?;
            Some(format!("the type misreads {}, which fits: {issue}", shorten(text, 200)))
        });
        self.findings.problem.clone().or(contested).map_or(Ok(()), |problem| Err(vec![problem]))
    }
}

pub(super) fn generated(generate: Generate, direction: Direction) -> Value {
    let mut settings = match direction {
        Direction::Input => SchemaSettings::draft2020_12().for_deserialize(),
        Direction::Output => SchemaSettings::draft2020_12().for_serialize(),
    };
    // Only recursive types are then left in `$defs`.
    settings.inline_subschemas = true;
    let mut generator = settings.into_generator();
    let mut document = generate(&mut generator).to_value();
    let definitions = generator.take_definitions(false);
    if !definitions.is_empty() && document.is_object() {
        document["$defs"] = definitions.into();
    }
    document
}

/// A default such as a fresh id is computed for each call, so no one value of it is true.
fn drop_changing_defaults(document: &mut Value, again: &Value) {
    for (place, second) in traverse::subschemas(again) {
        if let Some(Value::Object(first)) = document.pointer_mut(&place)
            && first.get("default") != second.get("default")
        {
            take(first, "default");
        }
    }
}
