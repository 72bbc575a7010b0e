//! Generates the document of a Rust type.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::traverse::{self, Keyed, literal, take};
use super::{Direction, Style, portable};

/// `SchemaGenerator::subschema_for`, for one type.
pub(crate) type Generate = fn(&mut SchemaGenerator) -> schemars::Schema;

pub(super) fn document(generate: Generate, direction: Direction, style: Style) -> Value {
    let mut document = generated(generate, direction);
    drop_changing_defaults(&mut document, &generated(generate, direction));
    if !style.raw {
        portable::make_portable(&mut document, style);
    }
    if style.closed {
        close(&mut document);
    }
    document
}

fn generated(generate: Generate, direction: Direction) -> Value {
    let mut settings = match direction {
        Direction::Input => SchemaSettings::draft2020_12().for_deserialize(),
        Direction::Output => SchemaSettings::draft2020_12().for_serialize(),
    };
    // Only recursive types are then left in `$defs`.
    settings.inline_subschemas = true;
    let mut generator = settings.into_generator();
    let mut document = generate(&mut generator).to_value();
    let definitions = generator.take_definitions(false);
    if !definitions.is_empty() {
        document.set("$defs", definitions.into());
    }
    document
}

/// A default such as a fresh id is computed for each call, so no one value of it is true.
fn drop_changing_defaults(document: &mut Value, again: &Value) {
    for (place, second) in traverse::subschemas(again) {
        if let Some(Value::Object(first)) = document.pointer_mut(&place)
            && first.find("default") != second.find("default")
        {
            take(first, "default");
        }
    }
}

/// Refuses unknown arguments, unless the type already says what to do with them.
fn close(document: &mut Value) {
    let Some(root) = document.as_object_mut() else { return };
    if !root.has("properties") {
        root.set("properties", literal("{}"));
    }
    if root.has("additionalProperties") || root.has("unevaluatedProperties") {
        return;
    }
    // A flattened enum declares its properties in branches, where only this keyword looks.
    let has_branches = ["oneOf", "anyOf", "allOf", "$ref", "if"].iter().any(|k| root.has(k));
    let keyword = if has_branches { "unevaluatedProperties" } else { "additionalProperties" };
    root.set(keyword, Value::Bool(false));
}
