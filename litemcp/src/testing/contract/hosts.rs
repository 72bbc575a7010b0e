//! What is valid in a tool's definition, but has made a known host drop or refuse it.

use serde_json::Value;

use crate::protocol::tool_name;
use crate::schema::{is_ecma, traverse};

#[inline]
pub(super) fn problems(name: &str, tool: &Value) -> Vec<String> {
    let mut found = Vec::new();
    if !tool_name::is_portable(name) {
        found.push(
            "Claude hosts withhold all tools unless each name has at most 64 characters and no `.`"
                .to_owned(),
        );
    }
    let input = &tool["inputSchema"];
    if input.get("properties").is_none() {
        found.push("OpenAI refuses an input schema without `properties`".to_owned());
    }
    if let Some(keyword) =
        ["oneOf", "anyOf", "allOf"].into_iter().find(|keyword| input.get(keyword).is_some())
    {
        found.push(format!(
            "Anthropic refuses `{keyword}` at the root of an input schema; make it a named argument"
        ));
    }
    for (place, schema) in traverse::subschemas(input) {
        found.extend(
            in_subschema(schema).map(|problem| format!("at #{place} of its input, {problem}")),
        );
    }
    let is_portable = |name: &str| (1..=64).contains(&name.len()) && tool_name::is_valid(name);
    for name in input["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name)
        .filter(|name| !is_portable(name))
    {
        found.push(format!("Anthropic refuses the argument `{name}`; a name has 1 to 64 ASCII letters, digits, `_`, `-` and `.`"));
    }
    for (place, schema) in traverse::subschemas(&tool["outputSchema"]) {
        let has_flag =
            ["exclusiveMinimum", "exclusiveMaximum"].iter().any(|bound| schema[bound].is_boolean());
        if has_flag
            || schema["id"].is_string()
            || (schema.get("nullable").is_some() && schema.get("type").is_none())
        {
            found.push(format!("at #{place} of its output, the TypeScript SDK cannot compile `id`, a boolean bound, or `nullable` without `type`"));
        }
    }
    for (side, root) in [("input", input), ("output", &tool["outputSchema"])] {
        for (place, schema) in traverse::subschemas(root) {
            found.extend(
                on_either_side(&place, schema)
                    .into_iter()
                    .map(|problem| format!("at #{place} of its {side}, {problem}")),
            );
        }
    }
    found.into_iter().map(|problem| format!("tool `{name}`: {problem}")).collect()
}

#[inline]
fn on_either_side(place: &str, schema: &Value) -> Vec<String> {
    let keys = schema["patternProperties"].as_object().into_iter().flatten().map(|(key, _)| &**key);
    let patterns = schema["pattern"].as_str().into_iter().chain(keys);
    let mut found: Vec<_> = patterns
        .filter(|pattern| !is_ecma(pattern))
        .map(|pattern| format!("the `pattern` {pattern} is no ECMA-262 with the `u` flag; the TypeScript SDK can lose every tool over that"))
        .collect();
    if *schema == true && !place.ends_with("/additionalProperties") {
        found.push("Claude Code drops every tool over the schema `true`; write `{}`".to_owned());
    }
    found
}

fn in_subschema(schema: &Value) -> impl Iterator<Item = &'static str> {
    let is_number_format = |format: &str| {
        ["int", "uint", "float", "double"].iter().any(|kind| format.starts_with(kind))
    };
    let is_of_constants =
        |branches: &Vec<Value>| branches.iter().all(|branch| branch.get("const").is_some());
    let checks = [
        (schema.get("$ref").is_some(), "VS Code, Codex and Gemini lose or reject `$ref`"),
        (schema["type"].is_array(), "Gemini and Cursor refuse a list under `type`; use `anyOf`"),
        (schema.get("default").is_some_and(Value::is_null), "Gemini refuses `\"default\": null`"),
        (
            schema["oneOf"].as_array().is_some_and(is_of_constants),
            "hosts reject `oneOf` of `const`; use `enum`",
        ),
        (
            schema["format"].as_str().is_some_and(is_number_format),
            "hosts warn of a numeric `format`; use bounds",
        ),
        (
            schema["type"] == "array" && !schema["items"].is_object(),
            "VS Code demands a schema under `items`",
        ),
    ];
    checks.into_iter().filter_map(|(applies, problem)| applies.then_some(problem))
}
