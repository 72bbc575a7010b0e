//! What a change of one keyword does to the set of valid values.

use std::cmp::Ordering;

use serde_json::Value;

use super::change::same;
use crate::json::Number;
use crate::schema::Types;
use crate::schema::traverse::is_annotation;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    None,
    Widens,
    Narrows,
    Unknown,
}

#[inline]
pub(super) fn effect(keyword: &str, old: Option<&Value>, new: Option<&Value>) -> Effect {
    let is_lower = keyword.starts_with("min") || keyword == "exclusiveMinimum";
    let is_upper = keyword.starts_with("max") || keyword == "exclusiveMaximum";
    let only_constrains = is_lower
        || is_upper
        || [
            "type",
            "enum",
            "const",
            "pattern",
            "format",
            "multipleOf",
            "propertyNames",
            "dependentRequired",
        ]
        .contains(&keyword);
    match (keyword, old, new) {
        // They take no part in a verdict, but change what a call does or must carry.
        ("default", Some(_), _) | ("x-mcp-header" | "minContains", ..) => Effect::Unknown,
        _ if is_annotation(keyword) || keyword == "$schema" => Effect::None,
        ("uniqueItems", ..) => {
            between(old.is_some_and(|on| *on == true), new.is_some_and(|on| *on == true))
        }
        (_, None, _) | (_, _, None) if only_constrains => between(old.is_some(), new.is_some()),
        ("type", Some(old), Some(new)) => {
            let (old, new) = (types(old), types(new));
            between(old & new != new, old & new != old)
        }
        ("enum", Some(Value::Array(old)), Some(Value::Array(new))) => {
            let has_others = |these: &[Value], those: &[Value]| {
                !these.iter().all(|a| those.iter().any(|b| same(a, b)))
            };
            between(has_others(new, old), has_others(old, new))
        }
        (_, Some(Value::Number(old)), Some(Value::Number(new))) if is_lower || is_upper => {
            let moved = Number::from_serde(new)
                .zip(Number::from_serde(old))
                .map(|(new, old)| new.compare(old));
            let outwards = moved == Some(if is_upper { Ordering::Greater } else { Ordering::Less });
            between(outwards, !outwards)
        }
        _ => Effect::Unknown,
    }
}

#[inline]
fn between(allows_more: bool, allows_less: bool) -> Effect {
    match (allows_more, allows_less) {
        (false, false) => Effect::None,
        (true, false) => Effect::Widens,
        (false, true) => Effect::Narrows,
        (true, true) => Effect::Unknown,
    }
}

/// The value of `type`, which allows everything where it is absent.
#[inline]
pub(super) fn types(keyword: &Value) -> Types {
    match keyword {
        Value::Array(names) => names.iter().fold(Types::NONE, |all, name| all | types(name)),
        name => name.as_str().and_then(Types::named).unwrap_or(Types::ANY),
    }
}
