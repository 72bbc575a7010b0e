//! Keeps the order in which a server has published the properties of a schema, which a `Value` would sort.

use serde_json::Value;

use crate::exact::Exact;

/// Beside `properties`, it lists their names.
pub(crate) const ORDER: &str = "x-order";

/// Both were parsed from the same text.
pub(crate) fn mark_order(exact: &Exact, value: &mut Value) {
    match (exact, value) {
        (Exact::List(list), Value::Array(items)) => {
            list.iter().zip(items).for_each(|(exact, item)| mark_order(exact, item));
        }
        (Exact::Object(all), Value::Object(members)) => {
            for (name, exact) in all {
                members.get_mut(name).into_iter().for_each(|inner| mark_order(exact, inner));
            }
            let properties = exact.get("properties").and_then(Exact::members);
            if let Some(properties) = properties.filter(|_| exact.text("type").is_some()) {
                members
                    .insert(ORDER.to_owned(), properties.iter().map(|(name, _)| &**name).collect());
            }
        }
        _ => {}
    }
}
