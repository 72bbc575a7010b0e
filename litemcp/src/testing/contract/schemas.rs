//! Compares two versions of a schema. An input may come to allow more, and an output less.

use serde_json::{Value, json};

use super::change::{Change, describe, keys, same};
use super::keywords::{self, Effect};
use super::unions;
use crate::json::pointer_to;
use crate::schema::{Direction, traverse};

#[inline]
pub(super) fn compare(old: &Value, new: &Value, direction: Direction) -> Vec<Change> {
    // Under these, a definition that allows more can make the whole allow less.
    let inverts = |(_, schema): &(String, &Value)| {
        ["not", "if", "maxContains"].iter().any(|k| schema.get(k).is_some())
    };
    let has_inversions = traverse::subschemas(new).iter().any(inverts);
    let mut comparison = Comparison { direction, has_inversions, changes: Vec::new() };
    comparison.schema("", old, new);
    if comparison.changes.is_empty() {
        comparison.note("", Effect::None, "it says the same in other words");
    }
    comparison.changes
}

struct Comparison {
    direction: Direction,
    has_inversions: bool,
    changes: Vec<Change>,
}

impl Comparison {
    #[inline]
    fn note(&mut self, path: &str, effect: Effect, what: &str) {
        let (side, harmful) = match self.direction {
            Direction::Input => ("input", Effect::Narrows),
            Direction::Output => ("output", Effect::Widens),
        };
        let is_breaking = effect == harmful || effect == Effect::Unknown;
        self.changes.push(Change { is_breaking, text: format!("{side}{path}: {what}") });
    }

    /// `null` stands for a keyword that is absent, and so allows everything.
    #[inline]
    fn schema(&mut self, path: &str, old: &Value, new: &Value) {
        if same(old, new) {
            return;
        }
        if *old == false || *new == false {
            let (effect, what) = if *new == false {
                (Effect::Narrows, "no longer allowed")
            } else {
                (Effect::Widens, "now allowed")
            };
            return self.note(path, effect, what);
        }
        let ((old, was_nullable), (new, is_nullable)) =
            (unions::without_null(old), unions::without_null(new));
        match (was_nullable, is_nullable) {
            (false, true) => self.note(path, Effect::Widens, "can now be null"),
            (true, false) => self.note(path, Effect::Narrows, "can no longer be null"),
            _ => {}
        }
        self.properties(path, &old, &new);
        for keyword in keys(&old, &new) {
            let (before, after) = (old.get(keyword), new.get(keyword));
            if before.is_some() != after.is_some() || !same(&old[keyword], &new[keyword]) {
                self.keyword(path, keyword, &old, &new);
            }
        }
    }

    #[inline]
    fn keyword(&mut self, path: &str, keyword: &str, old: &Value, new: &Value) {
        let (before, after) = (&old[keyword], &new[keyword]);
        let lists = before.as_array().zip(after.as_array());
        match (keyword, lists) {
            ("properties" | "required", _) => {}
            (
                "items" | "additionalProperties" | "unevaluatedItems" | "unevaluatedProperties",
                _,
            ) => {
                self.schema(&format!("{path}/*"), before, after);
            }
            ("prefixItems" | "allOf", Some((before, after))) if before.len() == after.len() => {
                for (index, (before, after)) in before.iter().zip(after).enumerate() {
                    let inner = if keyword == "allOf" {
                        path.to_owned()
                    } else {
                        format!("{path}/{index}")
                    };
                    self.schema(&inner, before, after);
                }
            }
            ("anyOf", Some((before, after))) => self.branches(path, before, after),
            ("oneOf", Some((before, after)))
                if unions::are_exclusive(before) && unions::are_exclusive(after) =>
            {
                self.branches(path, before, after);
            }
            ("$defs", _) if !self.has_inversions => {
                // A definition that comes or goes shows where it is used.
                for name in keys(before, after)
                    .into_iter()
                    .filter(|name| before.get(name).and(after.get(name)).is_some())
                {
                    self.schema(&format!(" type `{name}` at "), &before[name], &after[name]);
                }
            }
            _ => {
                let (before, after) = (old.get(keyword), new.get(keyword));
                self.note(
                    path,
                    keywords::effect(keyword, before, after),
                    &describe(keyword, before, after),
                );
            }
        }
    }

    #[inline]
    fn properties(&mut self, path: &str, old: &Value, new: &Value) {
        let (was_required, required) = (traverse::required(old), traverse::required(new));
        let mut names = keys(&old["properties"], &new["properties"]);
        names.extend(was_required.iter().chain(&required));
        for name in names {
            let (path, is_required) = (pointer_to(path, name), required.contains(&name));
            match (old["properties"].get(name), new["properties"].get(name)) {
                // Even where it would still be allowed, it has lost its meaning.
                (Some(_), None) => self.note(&path, Effect::Unknown, "removed"),
                (None, Some(_)) if is_required && self.direction == Direction::Input => {
                    self.note(&path, Effect::Narrows, "added, and required");
                }
                (None, Some(_)) => self.note(&path, effect_of_new_property(old), "added"),
                (before, after) => {
                    match (was_required.contains(&name), is_required) {
                        (false, true) => self.note(&path, Effect::Narrows, "is now required"),
                        (true, false) => self.note(&path, Effect::Widens, "is no longer required"),
                        _ => {}
                    }
                    self.schema(&path, before.unwrap_or(&json!({})), after.unwrap_or(&json!({})));
                }
            }
        }
    }

    #[inline]
    fn branches(&mut self, path: &str, old: &[Value], new: &[Value]) {
        for pair in unions::pair(old, new) {
            match pair {
                (Some(old), Some(new)) => self.schema(path, old, new),
                (Some(_), None) => self.note(path, Effect::Narrows, "one of its forms is gone"),
                (None, _) => self.note(path, Effect::Widens, "it has a new form"),
            }
        }
    }
}

/// What it does depends on what the object did with that name before.
#[inline]
fn effect_of_new_property(old: &Value) -> Effect {
    match old.get("additionalProperties").or(old.get("unevaluatedProperties")) {
        _ if old.get("patternProperties").is_some() => Effect::Unknown,
        None | Some(Value::Bool(true)) => Effect::None,
        Some(Value::Bool(false)) => Effect::Widens,
        Some(_) => Effect::Unknown,
    }
}
