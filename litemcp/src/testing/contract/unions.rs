//! Finds which branch of a union has become which.

use serde_json::{Value, json};

use super::change::same;
use super::keywords::types;
use crate::schema::Types;
use crate::schema::traverse::{self, is_annotation};

/// Sees `anyOf` of a type and null as that type, so that `T` and `Option<T>` compare.
#[inline]
pub(super) fn without_null(schema: &Value) -> (Value, bool) {
    let outer = schema.as_object().into_iter().flatten().filter(|(keyword, _)| *keyword != "anyOf");
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([Value::Object(plain), null])
            if *null == json!({"type": "null"})
                && outer.clone().all(|(keyword, _)| is_annotation(keyword)) =>
        {
            (
                plain
                    .iter()
                    .chain(outer)
                    .map(|(keyword, value)| (keyword, value.clone()))
                    .collect(),
                true,
            )
        }
        _ => (schema.clone(), false),
    }
}

/// Each branch once, with its counterpart if it has one.
pub(super) fn pair<'v>(
    old: &'v [Value],
    new: &'v [Value],
) -> Vec<(Option<&'v Value>, Option<&'v Value>)> {
    let only_in = |these: &'v [Value], those: &'v [Value]| {
        these.iter().filter(move |a| !those.iter().any(|b| same(a, b)))
    };
    let mut unclaimed: Vec<_> = only_in(new, old).collect();
    let mut pairs = Vec::new();
    for branch in only_in(old, new) {
        let heir = unclaimed.iter().position(|other| !are_disjoint(branch, other));
        pairs.push((Some(branch), heir.map(|index| unclaimed.remove(index))));
    }
    pairs.extend(unclaimed.into_iter().map(|branch| (None, Some(branch))));
    pairs
}

/// Whether no value can match two of them, so that `oneOf` means what `anyOf` does.
#[inline]
pub(super) fn are_exclusive(branches: &[Value]) -> bool {
    branches
        .iter()
        .enumerate()
        .all(|(index, one)| branches[..index].iter().all(|other| are_disjoint(one, other)))
}

/// Knows the ways in which serde tells the variants of an enum apart.
#[inline]
fn are_disjoint(a: &Value, b: &Value) -> bool {
    let shared = types(&a["type"]) & types(&b["type"]);
    let differ = |(a, b): (&[Value], &[Value])| !a.iter().any(|a| b.iter().any(|b| same(a, b)));
    shared == Types::NONE
        || listed(a).zip(listed(b)).is_some_and(differ)
        || (shared == Types::OBJECT
            && (demands_what_is_refused(a, b) || demands_what_is_refused(b, a)))
}

#[inline]
fn demands_what_is_refused(demanding: &Value, other: &Value) -> bool {
    traverse::required(demanding).into_iter().any(|name| match other["properties"].get(name) {
        Some(property) => are_disjoint(&demanding["properties"][name], property),
        None => other["additionalProperties"] == false && other.get("patternProperties").is_none(),
    })
}

#[inline]
fn listed(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}
