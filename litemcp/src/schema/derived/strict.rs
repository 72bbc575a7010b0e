//! Closes the objects of a derived schema, so that a name which the type would ignore is refused.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::schema::traverse::Keywords;

/// Closes the arguments object, and every object within it.
pub(super) fn close_all(document: &mut Value) {
    close_nested(document);
    if let Some(root) = document.as_object_mut() {
        root.entry("properties").or_insert(json!({}));
        close(root);
    }
}

fn close_nested(document: &mut Value) {
    // A recursive type that is flattened somewhere, or carries a tag, cannot be closed where it is
    // defined. Each pass may find more of those, since they can flatten others.
    let mut closer = Closer::default();
    loop {
        let (known, mut attempt) = (closer.flattened.len(), document.clone());
        closer.visit(&mut attempt, Role::Part);
        for (name, definition) in
            attempt.get_mut("$defs").and_then(Value::as_object_mut).into_iter().flatten()
        {
            let is_flattened = closer.flattened.contains(&format!("#/$defs/{name}"));
            closer.visit(definition, if is_flattened { Role::Part } else { Role::Whole });
        }
        if closer.flattened.len() == known {
            *document = attempt;
            return;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The subschema alone describes its value.
    Whole,
    /// Another subschema declares more properties of the same object.
    Part,
}

#[derive(Default)]
struct Closer {
    /// The references that are a part of an object somewhere.
    flattened: HashSet<String>,
}

impl Closer {
    #[cold]
    fn visit(&mut self, schema: &mut Value, role: Role) {
        let Some(keywords) = schema.as_object_mut() else { return };
        let reference =
            keywords.get("$ref").and_then(Value::as_str).and_then(crate::text::percent_decode);
        let unions =
            ["anyOf", "oneOf"].into_iter().filter(|union| keywords.contains_key(*union)).count();
        let is_object = keywords.get("type").is_some_and(|types| {
            types == "object" || types.as_array().is_some_and(|all| all.contains(&"object".into()))
        });
        // A plain enum or `Option` leaves the closing to its branches, and a reference to its target.
        let delegates = role == Role::Whole
            && !["properties", "allOf", "if"].iter().any(|keyword| keywords.contains_key(*keyword))
            && unions + usize::from(reference.is_some()) == 1
            && reference.as_ref().is_none_or(|target| !self.flattened.contains(target));
        if !delegates {
            self.flattened.extend(reference.clone());
        }

        for (keyword, value) in keywords.iter_mut() {
            let (inner, role): (Vec<_>, _) = match (&**keyword, value) {
                ("properties" | "patternProperties", Value::Object(all)) => {
                    (all.values_mut().collect(), Role::Whole)
                }
                ("prefixItems", Value::Array(all)) => (all.iter_mut().collect(), Role::Whole),
                ("items" | "additionalProperties" | "unevaluatedProperties", one) => {
                    (vec![one], Role::Whole)
                }
                ("anyOf" | "oneOf", Value::Array(all)) if delegates => {
                    (all.iter_mut().collect(), Role::Whole)
                }
                ("anyOf" | "oneOf" | "allOf", Value::Array(all)) => {
                    (all.iter_mut().collect(), Role::Part)
                }
                _ => continue,
            };
            for schema in inner {
                self.visit(schema, role);
            }
        }
        // A schema that says only "an object" was written by hand, for a type that takes any.
        let has_members =
            unions > 0 || ["properties", "allOf"].iter().any(|one| keywords.contains_key(*one));
        if role == Role::Whole && !delegates && (is_object && has_members || reference.is_some()) {
            close(keywords);
        }
    }
}

/// Refuses unknown names, unless the type already says what to do with them.
fn close(keywords: &mut Keywords) {
    if keywords.contains_key("additionalProperties")
        || keywords.contains_key("unevaluatedProperties")
    {
        return;
    }
    // A flattened enum declares its properties in branches, where only this keyword looks.
    let has_branches = ["oneOf", "anyOf", "allOf", "$ref", "if"]
        .iter()
        .any(|keyword| keywords.contains_key(*keyword));
    let keyword = if has_branches { "unevaluatedProperties" } else { "additionalProperties" };
    keywords.insert(keyword.to_owned(), false.into());
}
