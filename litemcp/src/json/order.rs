//! Writes a schema's properties in the order of their declaration.
//!
//! `serde_json` sorts the keys of an object, unless `preserve_order` is on for the user's whole program. So a
//! schema carries the order in a keyword of its own, which is never sent.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// Starts each keyword that the library keeps in a schema for itself.
const PRIVATE: &str = "x-litemcp-";
/// Beside `properties`, it lists their names. Those that it lacks come last.
pub(crate) const ORDER: &str = "x-litemcp-order";

pub(crate) struct InOrder<'v>(pub(crate) &'v Value);

/// The `properties` of this schema.
struct Properties<'v>(&'v Value);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => out.collect_seq(items.iter().map(InOrder)),
            Value::Object(members) => {
                let mut object = out.serialize_map(None)?;
                for (key, value) in members.iter().filter(|(key, _)| !key.starts_with(PRIVATE)) {
                    if key == "properties" && value.is_object() {
                        object.serialize_entry(key, &Properties(self.0))?;
                    } else {
                        object.serialize_entry(key, &InOrder(value))?;
                    }
                }
                object.end()
            }
            other => other.serialize(out),
        }
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let all = properties_in_order(self.0);
        out.collect_map(all.into_iter().map(|(name, value)| (name, InOrder(value))))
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
