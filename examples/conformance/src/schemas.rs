//! A schema that is written by hand, and an argument that is repeated in a header.

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;

/// Names the region that it was routed to.
#[tool]
fn test_custom_header(#[arg(header = "Region")] region: String) -> String {
    region
}

pub fn contact() -> Tool {
    let text = json!({"type": "string"});
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {
            "address": {"$anchor": "addressDef", "type": "object", "properties": {"street": text, "city": text}},
        },
        "properties": {
            "name": text,
            "address": {"$ref": "#/$defs/address"},
            "contactMethod": {"type": "string", "enum": ["phone", "email"]},
            "phone": text,
            "email": text,
        },
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    Tool::new("json_schema_2020_12_tool", "Repeats a valid contact.", |contact: Value, _| {
        Ok(contact)
    })
    .input(from_json_schema(schema))
}
