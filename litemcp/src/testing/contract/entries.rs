//! Compares the tools, resources and prompts of two contracts.

use serde_json::Value;

use super::change::{Change, describe, keys, same};
use super::schemas;
use crate::schema::{Direction, success_schema};

pub(super) const SECTIONS: [(&str, &str); 4] = [
    ("tools", "tool"),
    ("resources", "resource"),
    ("resourceTemplates", "template"),
    ("prompts", "prompt"),
];

#[inline]
pub(super) fn compare(old: &Value, new: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    for (section, noun) in SECTIONS {
        let (old, new) = (&old[section], &new[section]);
        for key in keys(old, new) {
            let found = match (old.get(key), new.get(key)) {
                (Some(old), Some(new)) => compare_entry(old, new),
                (old, _) => {
                    vec![change(old.is_some(), if old.is_some() { "removed" } else { "added" })]
                }
            };
            changes.extend(
                found
                    .into_iter()
                    .map(|one| change(one.is_breaking, format!("{noun} `{key}`: {}", one.text))),
            );
        }
    }
    let (breaking, others): (Vec<_>, _) =
        changes.into_iter().partition(|change| change.is_breaking);
    [breaking, others].concat()
}

fn change(is_breaking: bool, text: impl Into<String>) -> Change {
    Change { is_breaking, text: text.into() }
}

#[inline]
fn compare_entry(old: &Value, new: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    for member in keys(old, new).into_iter().filter(|member| !same(&old[member], &new[member])) {
        let (before, after) = (&old[member], &new[member]);
        let plainly = || describe(member, old.get(member), new.get(member));
        match member {
            "inputSchema" => changes.extend(schemas::compare(before, after, Direction::Input)),
            "outputSchema" if before.is_null() => {
                changes.push(change(true, "gains an output schema, so its results may differ"));
            }
            "outputSchema" if after.is_null() => {
                changes.push(change(true, "loses its output schema"));
            }
            "outputSchema" => {
                changes.extend(schemas::compare(
                    &success_schema(before),
                    &success_schema(after),
                    Direction::Output,
                ));
            }
            "annotations" => changes.extend(compare_hints(before, after)),
            "scopes" => {
                let had = |scope| before.as_array().is_some_and(|scopes| scopes.contains(scope));
                changes.push(change(!after.as_array().into_iter().flatten().all(had), plainly()));
            }
            "_meta" => compare_meta(member, old.get(member), new.get(member), &mut changes),
            "name" | "title" | "description" | "icons" => changes.push(change(false, plainly())),
            _ => changes.push(change(true, plainly())),
        }
    }
    changes
}

/// Names the innermost members that differ, such as one setting of a view.
#[inline]
fn compare_meta(path: &str, old: Option<&Value>, new: Option<&Value>, changes: &mut Vec<Change>) {
    let [before, after] = [old, new].map(|value| value.unwrap_or(&Value::Null));
    let inner = keys(before, after);
    if inner.is_empty() || old.into_iter().chain(new).any(|value| !value.is_object()) {
        return changes.push(change(true, describe(path, old, new)));
    }
    for key in inner {
        let (old, new) = (before.get(key), after.get(key));
        if !old.zip(new).is_some_and(|(old, new)| same(old, new)) {
            compare_meta(&format!("{path}.{key}"), old, new, changes);
        }
    }
}

/// Hosts run a tool without asking, or retry it, because of these promises.
#[inline]
fn compare_hints(old: &Value, new: &Value) -> Vec<Change> {
    let promises = |hints: &Value| {
        let read_only = hints["readOnlyHint"] == true;
        [
            ("read-only", read_only),
            ("non-destructive", read_only || hints["destructiveHint"] == false),
            ("idempotent", read_only || hints["idempotentHint"] == true),
            ("confined to a closed world", hints["openWorldHint"] == false),
        ]
    };
    let differing = promises(old).into_iter().zip(promises(new)).filter(|(old, new)| old != new);
    let changes: Vec<_> = differing
        .map(|((promise, was), _)| {
            change(was, format!("is {} {promise}", if was { "no longer" } else { "now" }))
        })
        .collect();
    if changes.is_empty() {
        vec![change(false, "its hints say the same in other words")]
    } else {
        changes
    }
}
