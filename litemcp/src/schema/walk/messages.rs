//! The words of the messages: what was expected, and what came.

use std::cmp::Ordering;

use serde_json::Value;

use super::Walk;
use crate::json::{Json, Position, Shape, to_text};
use crate::schema::Types;
use crate::schema::rules::{Bound, Count, RuleId};
use crate::text::{quoted, shorten, suggestion};

const MAX_LISTED: usize = 25;

pub(super) fn got(json: Json<'_>) -> String {
    match json.shape() {
        Shape::Null => "null".to_owned(),
        Shape::Bool(value) => value.to_string(),
        Shape::Number(number) => number.to_string(),
        Shape::String(text) => format!("the string {}", quoted(text)),
        Shape::Array(_) => "an array".to_owned(),
        Shape::Object(entries) if entries.len() == 0 => "an empty object".to_owned(),
        Shape::Object(entries) => {
            let names: Vec<_> = entries.take(3).map(|(name, _)| quoted(name)).collect();
            let more = if entries.len() > names.len() { ", ..." } else { "" };
            format!("an object with {}{more}", names.join(", "))
        }
    }
}

pub(super) fn listed(items: &[String], separator: &str) -> String {
    match items.split_at_checked(MAX_LISTED) {
        Some((shown, rest @ [_, ..])) => {
            format!("{} and {} more", shown.join(separator), rest.len())
        }
        _ => items.join(separator),
    }
}

pub(super) fn counted(count: Count, noun: &str, found: usize) -> String {
    let (range, last) = match count {
        Count { min, max } if min == max => (format!("exactly {min}"), min),
        Count { min: 0, max } => (format!("at most {max}"), max),
        Count { min, max: usize::MAX } => (format!("at least {min}"), min),
        Count { min, max } => (format!("{min} to {max}"), max),
    };
    format!("expected {range} {noun}{}, got {found}", if last == 1 { "" } else { "s" })
}

pub(super) fn bounds(bounds: &[Bound]) -> String {
    let on_side = |side| bounds.iter().filter(move |bound| bound.side == side);
    let phrases = on_side(Ordering::Greater).chain(on_side(Ordering::Less)).map(|bound| {
        let relation = match (bound.side, bound.inclusive) {
            (Ordering::Greater, true) => "at least",
            (Ordering::Greater, false) => "more than",
            (_, true) => "at most",
            (_, false) => "less than",
        };
        format!("{relation} {}", bound.limit)
    });
    phrases.collect::<Vec<_>>().join(" and ")
}

impl Walk<'_> {
    /// For a value that is none of the `alternatives`.
    pub(super) fn mismatch(&self, alternatives: &[RuleId], json: Json<'_>) -> String {
        if alternatives.iter().all(|&id| self.rules(id).admits == Types::NONE) {
            return "is not allowed here".to_owned();
        }
        let names =
            self.validator.listed_values(alternatives).into_iter().filter_map(Value::as_str);
        let hint = json.as_str().map(|text| suggestion(text, names)).unwrap_or_default();
        format!("expected {}, got {}{hint}", self.expected(alternatives), got(json))
    }

    pub(super) fn ambiguous(&self, branches: &[RuleId]) -> String {
        format!(
            "must match exactly one of its forms, but matches several: {}",
            self.expected(branches)
        )
    }

    pub(super) fn excluded(&self, id: RuleId, json: Json<'_>) -> String {
        format!("must not be {}, got {}", self.expected(&[id]), got(json))
    }

    /// The alternatives in a few words: their values if they list them, else their types.
    #[cold]
    pub(super) fn expected(&self, alternatives: &[RuleId]) -> String {
        let leaves = self.validator.closure(alternatives, |rules, next| {
            next.extend(rules.unions().next().unwrap_or(rules.all_of.get(..1).unwrap_or_default()));
        });
        let allowed = alternatives.iter().fold(Types::NONE, |all, &id| all | self.rules(id).admits);
        let (mut values, mut forms) = (Vec::new(), Vec::new());
        for id in leaves {
            let rules = self.rules(id);
            let delegates = (rules.in_place.as_ref())
                .is_some_and(|inner| inner.unions().next().is_some() || !inner.all_of.is_empty());
            if let Some(choices) = rules.choices.first() {
                values.extend(choices.listed.iter().map(|v| shorten(&to_text(v), 60).into_owned()));
            } else if !delegates && rules.admits.overlaps(allowed) {
                let form = self.form(id, rules.admits & allowed);
                if !forms.contains(&form) {
                    forms.push(form);
                }
            }
        }
        match values.len() {
            0 if forms.is_empty() => return allowed.to_string(),
            0 => {}
            1 => forms.insert(0, values.concat()),
            _ => forms.insert(0, format!("one of {}", listed(&values, ", "))),
        }
        listed(&forms, " or ")
    }

    /// The known form of the string at `target`, which is within `json`.
    pub(in crate::schema) fn form_at(
        &mut self,
        rules: &[RuleId],
        json: Json<'_>,
        target: Position,
    ) -> Option<&'static str> {
        let applied: Vec<_> =
            self.applied(rules, json).into_iter().map(|id| self.rules(id)).collect();
        let (inner, rules): (_, Vec<_>) = match json.shape() {
            Shape::String(_) => {
                return applied.iter().find_map(|rules| rules.string.as_ref()?.expected());
            }
            Shape::Array(items) => {
                let (index, item) = items.enumerate().find(|(_, item)| item.contains(target))?;
                (
                    item,
                    applied
                        .iter()
                        .filter_map(|rules| rules.array.as_ref()?.rule_at(index))
                        .collect(),
                )
            }
            Shape::Object(mut entries) => {
                let (name, value) = entries.find(|(_, value)| value.contains(target))?;
                let objects = applied.iter().filter_map(|rules| rules.object.as_ref());
                (value, objects.flat_map(|object| object.rules_for(name)).collect())
            }
            _ => return None,
        };
        self.form_at(&rules, inner, target)
    }

    fn form(&self, id: RuleId, types: Types) -> String {
        let required = self.properties(id).filter(|property| property.required);
        let required: Vec<_> = required.map(|property| quoted(&property.name)).collect();
        match self.rules(id).string.as_ref().and_then(|string| string.expected()) {
            Some(expected) if types == Types::STRING => expected.to_owned(),
            _ if !required.is_empty() && (types == Types::OBJECT || types == Types::ANY) => {
                format!("an object with {}", listed(&required, ", "))
            }
            _ => types.to_string(),
        }
    }
}
