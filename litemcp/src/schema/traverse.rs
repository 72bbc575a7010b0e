//! Finds the places in a document that hold schemas.
//!
//! Only these may be rewritten: a property called `title` or a default that holds `$ref` is data.

use serde_json::{Map, Value};

use crate::json::pointer_to;

pub(crate) type Keywords = Map<String, Value>;

enum Holds {
    One,
    List,
    Map,
}

/// It knows the keywords of older drafts too.
fn holds(keyword: &str, value: &Value) -> Option<Holds> {
    match keyword {
        "items" if value.is_array() => Some(Holds::List),
        "additionalItems"
        | "additionalProperties"
        | "contains"
        | "else"
        | "if"
        | "items"
        | "not"
        | "propertyNames"
        | "then"
        | "unevaluatedItems"
        | "unevaluatedProperties" => Some(Holds::One),
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => Some(Holds::List),
        "$defs" | "definitions" | "dependencies" | "dependentSchemas" | "patternProperties"
        | "properties" => Some(Holds::Map),
        _ => None,
    }
}

/// Whether a keyword only describes, and takes no part in a verdict.
pub(crate) fn is_annotation(keyword: &str) -> bool {
    keyword.starts_with("x-")
        || matches!(
            keyword,
            "$comment"
                | "contentEncoding"
                | "contentMediaType"
                | "contentSchema"
                | "default"
                | "deprecated"
                | "description"
                | "discriminator"
                | "enumNames"
                | "example"
                | "examples"
                | "externalDocs"
                | "markdownDescription"
                | "readOnly"
                | "title"
                | "writeOnly"
        )
}

/// `Value::pointer`, which allocates twice for each segment.
pub(crate) fn at<'v>(root: &'v Value, pointer: &str) -> Option<&'v Value> {
    if pointer.contains('~') || !pointer.starts_with('/') {
        return root.pointer(pointer);
    }
    pointer.split('/').skip(1).try_fold(root, |parent, segment| match parent {
        Value::Array(items) => items.get(segment.parse::<usize>().ok()?),
        _ => parent.get(segment),
    })
}

/// `schema` and every schema within it, each with its JSON Pointer, parents first.
pub(crate) fn subschemas(schema: &Value) -> Vec<(String, &Value)> {
    let mut found = vec![(String::new(), schema)];
    let mut next = 0;
    while let Some((place, schema)) = found.get(next).cloned() {
        next += 1;
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let Some(holds) = holds(keyword, value) else { continue };
            let place = pointer_to(&place, keyword);
            match (holds, value) {
                (Holds::One, _) => found.push((place, value)),
                (Holds::List, Value::Array(list)) => {
                    found.extend(list.iter().enumerate().map(|(i, s)| (format!("{place}/{i}"), s)));
                }
                (Holds::Map, Value::Object(map)) => {
                    found.extend(map.iter().map(|(name, inner)| (pointer_to(&place, name), inner)));
                }
                _ => {}
            }
        }
    }
    found
}

/// Lets `edit` change every schema within `schema`, and then `schema` itself.
pub(crate) fn rewrite(schema: &mut Value, edit: &mut dyn FnMut(&mut Value)) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        for_each_child(keyword, value, &mut |inner| rewrite(inner, edit));
    }
    edit(schema);
}

/// Visits the schemas that one keyword holds.
pub(crate) fn for_each_child(keyword: &str, value: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    match (holds(keyword, value), value) {
        (Some(Holds::One), inner) => visit(inner),
        (Some(Holds::List), Value::Array(list)) => list.iter_mut().for_each(visit),
        (Some(Holds::Map), Value::Object(map)) => map.values_mut().for_each(visit),
        _ => {}
    }
}

/// Removes keywords and leaves the others in order, whichever map `serde_json` is built with.
pub(crate) fn take(keywords: &mut Keywords, keyword: &str) -> Option<Value> {
    let value = keywords.get_mut(keyword)?.take();
    retain(keywords, &mut |name, _| name != keyword);
    Some(value)
}

/// `Map::retain`, whose code would otherwise be repeated for each closure.
pub(crate) fn retain(keywords: &mut Keywords, stays: &mut dyn FnMut(&String, &mut Value) -> bool) {
    keywords.retain(stays);
}

/// The names under `required`.
pub(crate) fn required(schema: &Value) -> Vec<&str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// Makes `schema` apply too.
pub(super) fn add_to_all_of(keywords: &mut Keywords, schema: Value) {
    if let Value::Array(parts) = keywords.entry("allOf").or_insert_with(|| Value::Array(Vec::new()))
    {
        parts.push(schema);
    }
}
