//! Turns the schema of a tool's result into the `outputSchema` that clients can live with.

use serde_json::{Value, json};

use super::traverse::{self, is_annotation, take};
use super::validator::{Enforce, Origin, Validator};
use super::{Direction, Schema, Style, Types};
use crate::error::Issue;
use crate::json::{InOrder, Json, to_text};
use crate::text::percent_decode;

/// The property that holds a result that is no object, which older clients demand.
pub(crate) const WRAPPER_KEY: &str = "result";

#[derive(Debug)]
pub(crate) struct OutputSchema {
    /// Whether results are sent under [`WRAPPER_KEY`].
    pub(crate) wraps: bool,
    /// Whether the published document says what `error` holds, which a success must then respect.
    claims_error: bool,
    /// Whether it was derived from the type of the result.
    pub(crate) is_derived: bool,
    /// Compiled before the error object is added, so that a wrong result cannot pass as an error.
    validator: Box<dyn Enforce>,
}

impl OutputSchema {
    /// Also gives the document to publish.
    #[cold]
    pub(super) fn new(schema: &Schema, style: Style) -> Result<(Self, String), Vec<String>> {
        let mut document = schema.document(Direction::Output, style, None);
        let validator = Validator::new(&document, schema.origin())?;
        let wraps = document["type"] != "object" || validator.root_types().overlaps(Types::NULL);
        if wraps {
            let wrapper = json!({"type": "object", "properties": {WRAPPER_KEY: null}, "required": [WRAPPER_KEY]});
            document = nest(document, wrapper, "/properties/result");
        }
        let is_plain = is_plain_struct(&document);
        let claims_error = !wraps && is_plain;
        let (validator, is_derived) =
            (Box::new(validator), matches!(schema.origin(), Origin::Derived));
        Ok((
            Self { wraps, claims_error, is_derived, validator },
            to_text(&InOrder(&admit_error(document, is_plain))),
        ))
    }

    pub(crate) fn check(&self, result: Json<'_>) -> Result<(), Vec<Issue>> {
        if self.claims_error && result.get("error").is_some_and(|it| it.as_object().is_none()) {
            let why = "is kept for the error object, unless the schema declares it".to_owned();
            return Err(vec![Issue::new("/error".to_owned(), why)]);
        }
        self.validator.check(result)
    }
}

/// Some clients check the `structuredContent` of an error too, and lose the error if it fails.
fn admit_error(mut document: Value, is_plain_struct: bool) -> Value {
    if !is_plain_struct {
        let failure = json!({"properties": {"error": {"type": "object"}}, "required": ["error"]});
        let either = json!({"type": "object", "anyOf": [null, failure]});
        return nest(document, either, "/anyOf/0");
    }
    document["properties"]["error"] = json!({"type": "object"});
    if let Some(required) = document.as_object_mut().and_then(|root| take(root, "required")) {
        document["anyOf"] = json!([{"required": required}, {"required": ["error"]}]);
    }
    document
}

/// Undoes [`admit_error`], except that references keep pointing at the published places.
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
        && has_only_plain_references(document, false)
}

/// Moves `inner` to `place` in the document `outer`, and keeps its references whole.
#[cold]
fn nest(mut inner: Value, mut outer: Value, place: &str) -> Value {
    let hoisted: &[_] = if has_only_plain_references(&inner, true) {
        move_references(&mut inner, place);
        &["$schema", "$id", "$defs"]
    } else {
        // As a resource of its own, it means the same wherever it stands.
        let id = if inner["$schema"].as_str().is_some_and(|draft| draft.contains("draft-04")) {
            "id"
        } else {
            "$id"
        };
        if let Some(keywords) = inner.as_object_mut() {
            keywords.entry(id).or_insert(format!("https://result.invalid{place}/").into());
        }
        &["$schema"]
    };
    for &keyword in hoisted {
        if let Some(value) = inner.as_object_mut().and_then(|keywords| take(keywords, keyword)) {
            outer[keyword] = value;
        }
    }
    if let Some(slot) = outer.pointer_mut(place) {
        *slot = inner;
    }
    outer
}

/// Whether it is one resource, in which each pointer leads to a place that [`traverse`] knows.
fn has_only_plain_references(document: &Value, may_name_root: bool) -> bool {
    let all = traverse::subschemas(document);
    let is_known = |pointer: &str| {
        all.iter().any(|(place, _)| Some(place) == percent_decode(pointer).as_ref())
    };
    all.iter().all(|(place, schema)| {
        let pointer = schema["$ref"]
            .as_str()
            .and_then(|reference| reference.strip_prefix('#'))
            .filter(|fragment| fragment.starts_with('/'));
        pointer.is_none_or(is_known)
            && (may_name_root || schema["$ref"] != "#")
            && (place.is_empty() || schema.get("$id").is_none())
            && ["id", "$recursiveRef", "$dynamicRef"]
                .iter()
                .all(|keyword| schema.get(keyword).is_none())
    })
}

fn move_references(inner: &mut Value, place: &str) {
    let own_id = inner["$id"].as_str().unwrap_or_default().trim_end_matches('#').to_owned();
    traverse::rewrite(inner, &mut |schema| {
        let Some(Value::String(reference)) = schema.get_mut("$ref") else { return };
        let pointer = reference.strip_prefix(&own_id).unwrap_or(reference).trim_start_matches('#');
        if pointer.is_empty() || (pointer.starts_with('/') && !pointer.starts_with("/$defs/")) {
            *reference = format!("#{place}{pointer}");
        }
    });
}
