//! Writes a schema's properties in the order of their declaration.
//!
//! `serde_json` sorts the keys of an object, unless `preserve_order` is on for the user's whole program. So a
//! schema carries the order in a keyword of its own, which is never sent.

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Starts each keyword that the library keeps in a schema for itself.
const PRIVATE: &str = "x-litemcp-";
/// Beside `properties`, it lists their names. Those that it lacks come last.
pub(crate) const ORDER: &str = "x-litemcp-order";

pub(crate) struct InOrder<'v>(pub(crate) &'v Value);

enum Member<'v> {
    Any(&'v Value),
    Properties(Vec<(&'v String, &'v Value)>),
}

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => out.collect_seq(items.iter().map(InOrder)),
            Value::Object(members) => out.collect_map(
                members.iter().filter(|(key, _)| !key.starts_with(PRIVATE)).map(|(key, value)| {
                    (
                        key,
                        if key == "properties" && value.is_object() {
                            Member::Properties(properties_in_order(self.0))
                        } else {
                            Member::Any(value)
                        },
                    )
                }),
            ),
            other => other.serialize(out),
        }
    }
}

impl Serialize for Member<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Any(value) => InOrder(value).serialize(out),
            Self::Properties(all) => {
                out.collect_map(all.iter().map(|(name, value)| (name, InOrder(value))))
            }
        }
    }
}

pub(crate) fn properties_in_order(schema: &Value) -> Vec<(&String, &Value)> {
    let Some(properties) = schema["properties"].as_object() else { return Vec::new() };
    let listed = schema[ORDER].as_array().map_or(&[][..], Vec::as_slice);
    let mut all: Vec<_> =
        listed.iter().filter_map(|name| properties.get_key_value(name.as_str()?)).collect();
    if all.len() < properties.len() {
        all.extend(
            properties.iter().filter(|(name, _)| !listed.iter().any(|other| other == *name)),
        );
    }
    all
}
