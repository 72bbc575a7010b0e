//! Schemas written as code, and documents written by hand.

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;

use crate::support::{admitted, builder, client, guarded, published};

#[test]
fn each_method_is_published_and_enforced() {
    let check = |zod: litemcp::Schema, expected: Value, good: Value, bad: Value| {
        let client = guarded(builder(), zod);
        assert_eq!(published(&client, "echo")["inputSchema"]["properties"]["v"], expected);
        assert_eq!(admitted(&client, &json!({"v": good})), Ok(json!({"v": good})));
        assert!(admitted(&client, &json!({"v": bad})).is_err(), "{bad}");
        assert!(admitted(&client, &json!({})).unwrap_err()[0].starts_with("/v: is required"));
    };
    macro_rules! rows {
        ($($zod:expr => $expected:tt, $good:tt, $bad:tt;)*) => {
            $(check(zod::object().field("v", $zod).into(), json!($expected), json!($good), json!($bad));)*
        };
    }
    rows! {
        zod::string().min(2).max(3) => {"type": "string", "minLength": 2, "maxLength": 3}, "😀😀😀", "😀";
        zod::string().email() => {"type": "string", "format": "email"}, "a@example.com", "a";
        zod::string().uuid() => {"type": "string", "format": "uuid"}, "123e4567-e89b-12d3-a456-426614174000", "123";
        zod::string().url() => {"type": "string", "format": "uri"}, "https://example.com", "example.com";
        zod::string().datetime() => {"type": "string", "format": "date-time"}, "2026-07-28T09:30:00Z", "2026-07-28";
        zod::integer().min(1).max(2) => {"type": "integer", "minimum": 1, "maximum": 2}, 2, 1.5;
        zod::number().min(0).max(0.5) => {"type": "number", "minimum": 0.0, "maximum": 0.5}, 0.5, 0.6;
        zod::boolean().describe("Why.") => {"type": "boolean", "description": "Why."}, true, 1;
        zod::enumeration(["a"]) => {"type": "string", "enum": ["a"]}, "a", "b";
        zod::array(zod::boolean()).min(1).max(1) => {"type": "array", "items": {"type": "boolean"}, "minItems": 1, "maxItems": 1}, [true], [];
        zod::record(zod::boolean()) => {"type": "object", "additionalProperties": {"type": "boolean"}}, {"a": true}, {"a": 1};
        zod::nullable(zod::boolean()) => {"anyOf": [{"type": "boolean"}, {"type": "null"}]}, null, 1;
        zod::object().opt("a", zod::boolean()) => {"type": "object", "properties": {"a": {"type": "boolean"}}}, {"b": 1}, {"a": 1};
        zod::object().strict() => {"type": "object", "properties": {}, "additionalProperties": false}, {}, {"b": 1};
    }
}

#[test]
fn defaults_are_published_and_injected_at_any_depth() {
    let line = || zod::object().field("count", zod::integer().default(1));
    let schema = zod::object()
        .field("first", line().default(json!({})))
        .opt("list", zod::array(line()))
        .opt("map", zod::record(zod::nullable(line())));
    let client = guarded(builder(), schema);
    let published = &published(&client, "echo")["inputSchema"];
    assert_eq!(
        (published.get("required"), &published["properties"]["first"]["default"]),
        (None, &json!({}))
    );
    assert_eq!(
        admitted(&client, &json!({"list": [{}, {"count": 5}], "map": {"a": {}, "b": null}}))
            .unwrap(),
        json!({"first": {"count": 1}, "list": [{"count": 1}, {"count": 5}], "map": {"a": {"count": 1}, "b": null}}),
    );
}

#[test]
fn it_serves_as_an_output_schema_and_as_prompt_arguments() {
    let schema =
        || zod::object().field("n", zod::integer().max(9).default(3).describe("How many."));
    let tool = Tool::new("give", "", |args: Value, _| Ok(args)).output(schema());
    let prompt =
        Prompt::new("count", "", |args: Value, _| Ok(args["n"].to_string())).input(schema());
    let client = client(builder().register(tool).register(prompt));

    assert_eq!(client.call::<Value>("give", json!({"n": 9})).unwrap(), json!({"n": 9}));
    assert_eq!(
        client.call::<Value>("give", json!({"n": 10})).unwrap_err().code(),
        ErrorCode::Internal
    );
    assert_eq!(
        client.prompts().unwrap()[0]["arguments"],
        json!([{"name": "n", "description": "How many.", "required": false}])
    );
    assert_eq!(client.prompt("count", json!({"n": "7"})).unwrap(), [Message::user("7")]);
    assert_eq!(client.prompt("count", ()).unwrap(), [Message::user("3")]);
}

#[test]
fn a_hand_written_document_is_published_untouched_and_enforced() {
    let document = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Kept",
        "type": "object",
        "properties": {"id": {"$ref": "#id"}, "name": {"type": ["string", "null"]}, "page": {"default": 1}},
        "patternProperties": {"^x-": {"not": {"type": "null"}}},
        "oneOf": [{"required": ["id"]}, {"required": ["name"]}],
        "$defs": {"id": {"$anchor": "id", "type": "integer", "format": "int32"}},
    });
    let client = guarded(builder(), from_json_schema(document.clone()));
    assert_eq!(published(&client, "echo")["inputSchema"], document);
    assert_eq!(admitted(&client, &json!({"id": 1})), Ok(json!({"id": 1, "page": 1})));
    for refused in
        [json!({"id": "1"}), json!({"id": 1, "name": "a"}), json!({"id": 1, "x-a": null})]
    {
        assert!(admitted(&client, &refused).is_err(), "{refused}");
    }
}

#[test]
fn a_default_that_would_break_the_value_is_left_out_alone() {
    let schema = json!({
        "type": "object",
        "properties": {"first": {"default": 1}, "name": {"default": "x"}, "rest": {"default": 2}},
        "oneOf": [{"required": ["id"]}, {"required": ["name"]}],
    });
    let client = guarded(builder(), from_json_schema(schema));
    assert_eq!(admitted(&client, &json!({"id": 0})), Ok(json!({"id": 0, "first": 1, "rest": 2})));
}

#[test]
fn a_success_cannot_break_what_is_published_about_the_error() {
    let give = |output: zod::Zod<zod::kind::Object>| {
        let tool = Tool::new("give", "", |(), _| Ok(json!({"error": "none"}))).output(output);
        client(builder().register(tool)).call::<Value>("give", ()).map_err(|error| error.code())
    };
    assert_eq!(give(zod::object()), Err(ErrorCode::Internal));
    assert_eq!(give(zod::object().field("error", zod::string())), Ok(json!({"error": "none"})));
}
