//! Makes values that fit a schema as `schemars` generates it.

use std::cell::Cell;
use std::ptr;

use serde_json::{Map, Value, json};

use super::FILLED;
use crate::schema::traverse;
use crate::text::percent_decode;

/// How many references a sample follows into a recursive type.
const MAX_REFERENCES: usize = 3;
/// Beyond the limits that an attribute is likely to set on an earlier variant.
const LARGE_NUMBER: u32 = 2_000_000_000;
const LONG_TEXT: usize = 5000;
const LONG_LIST: usize = 120;

const BY_FORMAT: [(&str, &str); 13] = [
    ("date", "2026-07-28"),
    ("date-time", "2026-07-28T09:30:00Z"),
    ("duration", "PT1S"),
    ("email", "a@example.com"),
    ("ip", "192.0.2.1"),
    ("ipv4", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
    ("partial-date-time", "2026-07-28T09:30:00"),
    ("partial-time", "09:30:00"),
    ("time", "09:30:00Z"),
    ("uri", "https://example.com/"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
    ("zoned-date-time", "2026-07-28T09:30:00+00:00[UTC]"),
];

pub(super) struct Sampler<'s> {
    pub(super) root: &'s Value,
    /// Whether to give every optional member and large values, and not the least that fits.
    is_full: Cell<bool>,
    references: Cell<usize>,
    /// Set when a sample has a part of which the schema says too little for the type to be held to it.
    pub(super) has_guessed: Cell<bool>,
}

impl<'s> Sampler<'s> {
    pub(super) fn new(root: &'s Value, is_full: bool) -> Self {
        Self { root, is_full: is_full.into(), references: 0.into(), has_guessed: false.into() }
    }

    /// `None` if the schema has no value within a few references.
    pub(super) fn value(&self, schema: &Value) -> Option<Value> {
        if let Some(listed) = schema.get("const").or_else(|| schema["enum"].get(0)) {
            return Some(listed.clone());
        }
        if let Some(name) = types(schema).next() {
            return self
                .of_type(schema, name)
                .or_else(|| types(schema).any(|name| name == "null").then_some(Value::Null));
        }
        if schema.get("$ref").is_some() {
            return self.behind_reference(schema, &|target| self.value(target));
        }
        match ["oneOf", "anyOf", "allOf"].iter().find_map(|keyword| schema[keyword].as_array()) {
            Some(forms) => forms.iter().find_map(|form| self.value(form)),
            None => (*schema != false).then(|| self.guess(Value::Null)),
        }
    }

    #[cold]
    pub(super) fn of_type(&self, schema: &Value, name: &str) -> Option<Value> {
        let count =
            |keyword| schema[keyword].as_u64().and_then(|count| usize::try_from(count).ok());
        let size = |least, most, large: usize| match count(least).unwrap_or(0) {
            least if self.is_full.get() => count(most).unwrap_or(usize::MAX).min(large).max(least),
            least => least,
        };
        Some(match name {
            "boolean" => true.into(),
            "integer" | "number" if self.is_full.get() => {
                schema.get("maximum").map_or(LARGE_NUMBER.into(), Value::clone)
            }
            "integer" | "number" => {
                schema.get("minimum").or(schema.get("maximum")).map_or(1.into(), Value::clone)
            }
            "string" => {
                let known = BY_FORMAT
                    .iter()
                    .find(|(format, _)| schema["format"] == *format)
                    .map(|(_, text)| *text);
                let given = known.or(schema["examples"][0].as_str()).or(schema["default"].as_str());
                // A pattern is most often that of a number.
                let letter = if schema.get("pattern").is_some() { "1" } else { "a" };
                given
                    .map_or_else(
                        || letter.repeat(size("minLength", "maxLength", LONG_TEXT).max(1)),
                        str::to_owned,
                    )
                    .into()
            }
            "array" if schema["prefixItems"].is_array() => schema["prefixItems"]
                .as_array()?
                .iter()
                .map(|item| self.value(item))
                .collect::<Option<_>>()?,
            "array" => {
                let large = if schema["uniqueItems"] == true { 1 } else { LONG_LIST };
                let count = size("minItems", "maxItems", large);
                // Long lists of long lists would be huge.
                let was_full = self.is_full.replace(false);
                let item =
                    if count == 0 { Some(Value::Null) } else { self.value(&schema["items"]) };
                self.is_full.set(was_full);
                vec![item?; count].into()
            }
            "object" => {
                let members = self.members(schema, &Value::Null)?.into();
                let says_nothing = [
                    "properties",
                    "additionalProperties",
                    "patternProperties",
                    "oneOf",
                    "anyOf",
                    "allOf",
                ]
                .iter()
                .all(|keyword| schema.get(keyword).is_none());
                if says_nothing { self.guess(members) } else { members }
            }
            _ => Value::Null,
        })
    }

    /// The members of an object, without those that the list of forms or the part `except` would give.
    #[cold]
    pub(super) fn members(&self, schema: &Value, except: &Value) -> Option<Map<String, Value>> {
        let (required, mut members) = (traverse::required(schema), Map::new());
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            if required.contains(&&**name) {
                members.insert(name.clone(), self.value(property)?);
            } else if self.is_full.get() {
                members.extend(self.value(property).map(|value| (name.clone(), value)));
            } else if property.get(FILLED).is_some() {
                members.insert(name.clone(), Value::Null);
            }
        }
        let of_part = |part: &Value| self.members(part, except);
        for part in
            schema["allOf"].as_array().into_iter().flatten().filter(|part| !ptr::eq(*part, except))
        {
            members.extend(of_part(part)?);
        }
        for union in [&schema["oneOf"], &schema["anyOf"]]
            .into_iter()
            .filter(|union| !ptr::eq(*union, except))
        {
            // The last form of an `Option` is the least.
            if let Some(forms) = union.as_array() {
                members.extend(
                    forms
                        .last()
                        .filter(|last| is_none(last))
                        .into_iter()
                        .chain(forms)
                        .find_map(of_part)?,
                );
            }
        }
        if schema.get("$ref").is_some() {
            members.extend(self.behind_reference(schema, &of_part)?);
        }
        Some(members)
    }

    fn behind_reference<T>(
        &self,
        schema: &Value,
        sample: &dyn Fn(&Value) -> Option<T>,
    ) -> Option<T> {
        let (target, depth) = (self.root.pointer(&target_of(schema)?)?, self.references.get());
        self.references.set(depth + 1);
        let was_full = self.is_full.replace(false);
        let found = (depth < MAX_REFERENCES).then(|| sample(target)).flatten();
        self.references.set(depth);
        self.is_full.set(was_full);
        found
    }

    fn guess(&self, value: Value) -> Value {
        self.has_guessed.set(true);
        value
    }
}

/// The names under `type`.
pub(super) fn types(schema: &Value) -> impl Iterator<Item = &str> {
    let listed =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    listed.iter().filter_map(Value::as_str)
}

/// The JSON Pointer that `$ref` holds.
pub(super) fn target_of(schema: &Value) -> Option<String> {
    percent_decode(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// Whether it is the form that stands for `None` in a flattened `Option`.
pub(super) fn is_none(form: &Value) -> bool {
    *form == json!({}) || form.as_object().is_some_and(|keywords| keywords.keys().eq(["not"]))
}
