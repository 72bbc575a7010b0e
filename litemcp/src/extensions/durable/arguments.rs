//! Adds `idempotency_key` to the input schema of a retry-safe tool, and `resume_task` to that of a task.

use serde_json::{Value, json};

use super::{KEY_ARGUMENT, RESUME_ARGUMENT};
use crate::schema::traverse;

const DESCRIPTION: &str = "A new random string, such as a UUID, for each act. To retry an act whose \
    outcome you did not get, send the same key and the same arguments; it will not happen twice.";

const RESUME_DESCRIPTION: &str =
    "Leave this out, unless an earlier call of this tool has told you to send it.";

/// At the root, these would judge the new argument too, or would demand it at other depths.
const CLASHING: [&str; 6] =
    ["$ref", "$dynamicRef", "$recursiveRef", "propertyNames", "minProperties", "maxProperties"];

pub(crate) fn add_both(document: &mut Value) -> Result<(), String> {
    add_key(document).and_then(|()| add_resume(document))
}

pub(crate) fn add_resume(document: &mut Value) -> Result<(), String> {
    check_room(document, RESUME_ARGUMENT)?;
    let property = &mut document["properties"][RESUME_ARGUMENT];
    if !property.is_null() {
        return Err(format!(
            "`{RESUME_ARGUMENT}` is the server's own argument in a task; rename yours"
        ));
    }
    *property =
        json!({"anyOf": [{"type": "string"}, {"type": "null"}], "description": RESUME_DESCRIPTION});
    Ok(())
}

fn check_room(document: &Value, name: &str) -> Result<(), String> {
    let refers_to_root = traverse::subschemas(document).iter().any(|(_, one)| one["$ref"] == "#");
    let branches = ["allOf", "anyOf", "oneOf"].iter().filter_map(|name| document[name].as_array());
    let is_closed = |branch: &Value| {
        ["$ref", "additionalProperties", "unevaluatedProperties"]
            .iter()
            .any(|name| branch.get(name).is_some())
    };
    let is_plain = document.is_object()
        && !refers_to_root
        && CLASHING.iter().all(|name| document.get(name).is_none())
        && !branches.flatten().any(is_closed)
        && document.get("properties").is_none_or(Value::is_object)
        && document.get("required").is_none_or(Value::is_array);
    if !is_plain {
        return Err(format!(
            "the root has no room for `{name}`; make it a plain object, with the value as a property"
        ));
    }
    Ok(())
}

/// A tool that has this argument already keeps its own rules for it, beside ours.
pub(crate) fn add_key(document: &mut Value) -> Result<(), String> {
    check_room(document, KEY_ARGUMENT)?;
    let key = &mut document["properties"][KEY_ARGUMENT];
    if key.is_null() {
        *key = json!({"type": "string"});
    }
    let Some(rules) =
        key.as_object_mut().filter(|rules| rules.get("type") == Some(&json!("string")))
    else {
        return Err(format!("`{KEY_ARGUMENT}` must be a plain string in a retry-safe tool"));
    };
    for (keyword, value) in
        [("minLength", json!(1)), ("maxLength", json!(255)), ("description", json!(DESCRIPTION))]
    {
        rules.entry(keyword).or_insert(value);
    }
    let mut required = traverse::required(document);
    if !required.contains(&KEY_ARGUMENT) {
        required.push(KEY_ARGUMENT);
        document["required"] = json!(required);
    }
    Ok(())
}
