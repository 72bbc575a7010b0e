//! Turns the schema of a tool's result into the `outputSchema` that clients can live with.

use serde_json::{Value, json};

use super::traverse::{self, Keywords, is_annotation, take};
use super::{Direction, Schema, Style, Validator};
use crate::error::Issue;
use crate::json::Json;

/// The property that holds a result that is no object, which older clients demand.
pub(crate) const WRAPPER_KEY: &str = "result";

#[derive(Debug)]
pub(crate) struct OutputSchema {
    /// Whether results are sent under [`WRAPPER_KEY`].
    pub(crate) wraps: bool,
    /// For the result alone, so that a success cannot pass as an error.
    validator: Validator,
}

impl OutputSchema {
    /// Also gives the document to publish.
    pub(crate) fn new(schema: &Schema, style: Style) -> Result<(Self, Value), Vec<String>> {
        let mut document = schema.document(Direction::Output, style);
        let validator = Validator::new(&document, false)?;
        let wraps = document["type"] != "object";
        if wraps {
            document = nest(
                document,
                "/properties/result",
                |result| json!({"type": "object", "properties": {WRAPPER_KEY: result}, "required": [WRAPPER_KEY]}),
            );
        }
        Ok((Self { wraps, validator }, admit_error(document)))
    }

    pub(crate) fn check(&self, result: Json<'_>) -> Result<(), Vec<Issue>> {
        self.validator.check(result)
    }
}

/// Some clients check the `structuredContent` of an error too, and lose the error if it fails.
fn admit_error(mut document: Value) -> Value {
    let error = json!({"type": "object"});
    if !is_plain_struct(&document) {
        return nest(document, "/anyOf/0", |success| {
            let failure = json!({"properties": {"error": error}, "required": ["error"]});
            json!({"type": "object", "anyOf": [success, failure]})
        });
    }
    document["properties"]["error"] = error;
    if let Some(required) = document.as_object_mut().and_then(|root| take(root, "required")) {
        document["anyOf"] = json!([{"required": required}, {"required": ["error"]}]);
    }
    document
}

/// Undoes [`admit_error`], but for the targets of references.
pub(crate) fn success_schema(published: &Value) -> Value {
    let Some(mut root) = published.as_object().cloned() else { return Value::Null };
    let success = take(&mut root, "anyOf").map(|forms| forms[0].clone());
    if let Some(Value::Object(properties)) = root.get_mut("properties") {
        take(properties, "error");
    }
    if let Some(Value::Object(success)) = success {
        root.extend(success);
    }
    Value::Object(root)
}

/// Whether an `error` property can be added at the root without changing what else it means.
fn is_plain_struct(document: &Value) -> bool {
    let harmless = |keyword: &String| {
        is_annotation(keyword)
            || ["type", "properties", "required", "$defs", "$schema"].contains(&&**keyword)
    };
    document.as_object().is_some_and(|root| root.keys().all(harmless))
        && document["properties"].get("error").is_none()
        && !traverse::required(document).contains(&"error")
        && traverse::subschemas(document).iter().all(|(_, schema)| schema["$ref"] != "#")
}

/// Moves `inner` to `place` in the document that `outer` builds, and keeps its references whole.
fn nest(mut inner: Value, place: &str, outer: impl FnOnce(Value) -> Value) -> Value {
    let own_id = inner["$id"].as_str().unwrap_or_default().trim_end_matches('#').to_owned();
    traverse::rewrite(&mut inner, &mut |schema| {
        let Some(Value::String(reference)) = schema.get_mut("$ref") else { return };
        let pointer = reference.trim_start_matches(&own_id).trim_start_matches('#');
        if pointer.is_empty() || (pointer.starts_with('/') && !pointer.starts_with("/$defs/")) {
            *reference = format!("#{place}{pointer}");
        }
    });
    let mut hoisted = Keywords::new();
    if let Some(keywords) = inner.as_object_mut() {
        let at_root = ["$schema", "$id", "$defs"].into_iter();
        hoisted.extend(at_root.filter_map(|name| Some((name.to_owned(), take(keywords, name)?))));
    }
    let mut document = outer(inner);
    if let Some(root) = document.as_object_mut() {
        root.extend(hoisted);
    }
    document
}
