//! Makes the schemas of a description stand alone, as a tool's must.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::body::{file_schema, is_binary};
use crate::description::Description;

/// Several hosts lose a `$ref`, so references are inlined. This bounds how large that makes a schema.
const MAX_INLINED: usize = 200;

const MAX_BASES: usize = 8;

/// References are resolved here, and the rest says nothing about a request. Nor does a keyword with an underscore,
/// which is a misspelling.
const NOT_COPIED: [&str; 7] =
    ["$ref", "$defs", "$id", "definitions", "discriminator", "externalDocs", "xml"];

const WITH_ONE_SCHEMA: [&str; 11] = [
    "additionalItems",
    "additionalProperties",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// Copies the schemas of one tool.
pub struct Copier<'d> {
    description: &'d Description,
    /// Whether a binary string is a file.
    pub takes_files: bool,
    /// How many of those it has met.
    pub files: usize,
    inlined: usize,
    /// The references that are being inlined.
    open: Vec<String>,
    /// The index under `$defs` of each reference that is not inlined.
    numbers: BTreeMap<String, usize>,
    /// Those that have yet to be copied there.
    pending: Vec<(usize, &'d Value)>,
}

impl<'d> Copier<'d> {
    pub fn new(description: &'d Description) -> Self {
        Self {
            description,
            takes_files: false,
            files: 0,
            inlined: 0,
            open: Vec::new(),
            numbers: BTreeMap::new(),
            pending: Vec::new(),
        }
    }

    pub fn copy(&mut self, schema: &Value) -> Result<Value, String> {
        let Some(keywords) = schema.as_object() else { return Ok(schema.clone()) };
        if is_binary(schema) && self.takes_files {
            self.files += 1;
            return Ok(file_schema());
        }
        let mut copy = Map::new();
        for (keyword, value) in keywords {
            // Branches often overlap, and it is the API that knows which one is meant.
            let name = if keyword == "oneOf" && !keywords.contains_key("anyOf") {
                "anyOf"
            } else {
                keyword
            };
            copy.extend(self.copy_keyword(keyword, value)?.map(|value| (name.to_owned(), value)));
        }
        // Kubernetes calls it a string, since Swagger has no unions. A port given as text is a port's name.
        if schema["format"] == "int-or-string" || schema["x-kubernetes-int-or-string"] == true {
            copy.retain(|keyword, _| !["format", "type"].contains(&&**keyword));
            copy.entry("anyOf").or_insert(json!([{"type": "integer"}, {"type": "string"}]));
        }
        let mut copy = Value::Object(copy);
        self.excuse_read_only(&mut copy, schema);
        let copy =
            match schema["$ref"].as_str().map(|reference| self.refer(reference)).transpose()? {
                Some(target) if copy == json!({}) => target,
                Some(target) => json!({"allOf": [target, copy]}),
                None => copy,
            };
        // By the letter it means nothing without `type`, but that is how a reference is made nullable.
        let is_nullable = schema["x-nullable"] == true
            || (schema["nullable"] == true && schema.get("type").is_none());
        Ok(if is_nullable { json!({"anyOf": [copy, {"type": "null"}]}) } else { copy })
    }

    fn copy_keyword(&mut self, keyword: &str, value: &Value) -> Result<Option<Value>, String> {
        Ok(Some(match (keyword, value) {
            // The API fills in its own defaults. Sent in a PATCH, they would overwrite data.
            ("default", _) => return Ok(None),
            _ if NOT_COPIED.contains(&keyword)
                || keyword.starts_with("x-")
                || keyword.contains('_') =>
            {
                return Ok(None);
            }
            ("properties" | "patternProperties" | "dependentSchemas", Value::Object(_)) => {
                // Some descriptions have a reference in the place of the whole map.
                let all = self.description.follow(value)?.as_object().into_iter().flatten();
                all.map(|(name, inner)| Ok((name.clone(), self.copy(inner)?)))
                    .collect::<Result<_, String>>()?
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(all)) => {
                all.iter().map(|inner| self.copy(inner)).collect::<Result<_, _>>()?
            }
            _ if WITH_ONE_SCHEMA.contains(&keyword) => self.copy(value)?,
            _ => value.clone(),
        }))
    }

    /// What only the API writes is required only in its responses, whichever part of an `allOf` requires it.
    fn excuse_read_only(&self, copy: &mut Value, schema: &Value) {
        if let Some(Value::Array(names)) = copy.get_mut("required") {
            names.retain(|name| {
                !name.as_str().is_some_and(|name| self.is_read_only(schema, name, MAX_BASES))
            });
        }
        for part in copy.get_mut("allOf").and_then(Value::as_array_mut).into_iter().flatten() {
            self.excuse_read_only(part, schema);
        }
    }

    /// The property may be declared in a schema that this one extends.
    fn is_read_only(&self, schema: &Value, name: &str, depth: usize) -> bool {
        let own = self.description.follow(&schema["properties"][name]);
        let target =
            schema["$ref"].as_str().and_then(|reference| self.description.target(reference).ok());
        let mut bases = schema["allOf"].as_array().into_iter().flatten().chain(target);
        own.is_ok_and(|own| own["readOnly"] == true)
            || (depth > 0 && bases.any(|base| self.is_read_only(base, name, depth - 1)))
    }

    fn refer(&mut self, reference: &str) -> Result<Value, String> {
        let target = self.description.target(reference)?;
        if self.inlined < MAX_INLINED && !self.open.iter().any(|open| open == reference) {
            self.inlined += 1;
            self.open.push(reference.to_owned());
            let copy = self.copy(target);
            self.open.pop();
            return copy;
        }
        let next = self.numbers.len();
        let number = *self.numbers.entry(reference.to_owned()).or_insert(next);
        self.pending.extend((number == next).then_some((number, target)));
        Ok(json!({"$ref": format!("#/$defs/{number}")}))
    }

    /// The `$defs` that the copies refer to.
    pub fn definitions(mut self) -> Result<Map<String, Value>, String> {
        self.inlined = MAX_INLINED;
        let mut definitions = Map::new();
        while let Some((number, schema)) = self.pending.pop() {
            definitions.insert(number.to_string(), self.copy(schema)?);
        }
        Ok(definitions)
    }
}
