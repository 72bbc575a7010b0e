//! Reads what a person has typed by its JSON Schema, and describes a schema in a few words.

use serde_json::Value;

use crate::order::ORDER;
use crate::screen::{items, plain};

/// Unions and references are followed this far, so that a circle of them ends.
const MAX_DEPTH: usize = 8;

/// A part of a schema, with the document that its `$ref`s point into.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'s> {
    root: &'s Value,
    pub(crate) own: &'s Value,
}

impl<'s> Schema<'s> {
    pub(crate) fn new(root: &'s Value) -> Self {
        Self { root, own: root }
    }

    pub(crate) fn property(self, name: &str) -> Self {
        let forms = self.forms();
        let named = forms.iter().find_map(|form| form["properties"].get(name));
        let other = || forms.iter().find_map(|form| form.get("additionalProperties"));
        Self { own: named.or_else(other).unwrap_or(&Value::Null), ..self }
    }

    /// The property in the variant that `typed` chooses. It gives what was typed for another property, such as a tag.
    pub(crate) fn property_of_variant<'t>(
        self,
        name: &str,
        typed: &dyn Fn(&str) -> Option<&'t str>,
    ) -> Self {
        let agrees = |(other, own): (&str, Self)| {
            own.choices().is_empty()
                || typed(other).is_none_or(|text| own.may_take(&own.read(text)))
        };
        let fits =
            |variant: &Self| variant.names(name) && variant.properties().into_iter().all(agrees);
        self.objects().find(fits).unwrap_or(self).property(name)
    }

    /// How many lists deep it is.
    pub(crate) fn depth(self) -> usize {
        std::iter::successors(self.items(), |items| items.items()).take(MAX_DEPTH).count()
    }

    pub(crate) fn names(self, name: &str) -> bool {
        self.forms().iter().any(|form| form["properties"].get(name).is_some())
    }

    pub(crate) fn has_object(self, name: &str) -> bool {
        self.property(name).allows("object")
    }

    /// Each of its forms that has properties, such as the variants of an enum.
    pub(crate) fn objects(self) -> impl Iterator<Item = Self> {
        let forms = self.forms().into_iter().filter(|form| form["properties"].is_object());
        forms.map(move |own| Self { own, ..self })
    }

    /// Those of its first form that has any.
    pub(crate) fn properties(self) -> Vec<(&'s str, Self)> {
        let all = self.object()["properties"].as_object().into_iter().flatten();
        let mut all: Vec<_> = all.map(|(name, own)| (&**name, Self { own, ..self })).collect();
        let order = self.object()[ORDER].as_array();
        all.sort_by_key(|(name, _)| {
            order.and_then(|names| names.iter().position(|other| other == name))
        });
        all
    }

    pub(crate) fn requires(self, name: &str) -> bool {
        items(&self.object()["required"]).any(|other| other == name)
    }

    fn object(self) -> &'s Value {
        self.objects().next().unwrap_or(self).own
    }

    /// The schema of its items, if it is a list and nothing else.
    pub(crate) fn items(self) -> Option<Self> {
        let list = self.forms().into_iter().find(|form| has_type(form, "array"))?;
        (!self.allows("string")).then_some(Self { own: &list["items"], ..self })
    }

    /// Text stays text wherever the schema takes a string: `007` is no number there.
    pub(crate) fn read(self, typed: &str) -> Value {
        let parsed = serde_json::from_str::<Value>(typed).ok();
        let is_meant = |value: &Value| match value {
            _ if !self.allows("string") => true,
            // As a number, `19.90` would lose a digit.
            Value::Number(number) => number.to_string() == typed && self.may_take(value),
            Value::Bool(_) => self.allows("boolean"),
            Value::Array(_) => self.allows("array"),
            Value::Object(_) => self.allows("object"),
            Value::Null => !self.may_take(&typed.into()),
            Value::String(_) => false,
        };
        let loosely = || match &*typed.trim().to_lowercase() {
            _ if self.allows("string") => None,
            "y" | "yes" | "true" if self.allows("boolean") => Some(true.into()),
            "n" | "no" | "false" if self.allows("boolean") => Some(false.into()),
            // JSON has no `+5`, `007` or `.5`.
            number if self.allows("integer") => number.parse::<i64>().ok().map(Value::from),
            number if self.allows("number") => {
                number.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number)
            }
            _ => None,
        };
        parsed.filter(is_meant).or_else(loosely).unwrap_or_else(|| typed.into())
    }

    /// Whether the value is of its type, and among its choices. The server checks the rest.
    pub(crate) fn may_take(self, value: &Value) -> bool {
        let choices = self.choices();
        match value {
            Value::Array(all) => {
                self.items().is_some_and(|items| all.iter().all(|one| items.may_take(one)))
            }
            _ if !choices.is_empty() => choices.contains(&value),
            Value::Number(number) => {
                self.allows("number") || (self.allows("integer") && !number.is_f64())
            }
            Value::Bool(_) => self.allows("boolean"),
            _ => value.is_string() && self.allows("string"),
        }
    }

    /// What a number or a text is outside of, such as `at most 255`.
    pub(crate) fn broken_bound(self, value: &Value) -> Option<String> {
        let length = || u32::try_from(value.as_str()?.chars().count()).ok().map(f64::from);
        let (size, [least, most], unit) = match value.as_f64() {
            Some(number) => (number, ["minimum", "maximum"], ""),
            None => (length()?, ["minLength", "maxLength"], " characters"),
        };
        let below = self.own[least]
            .as_f64()
            .filter(|least| size < *least)
            .map(|least| format!("at least {least}{unit}"));
        below.or_else(|| {
            self.own[most]
                .as_f64()
                .filter(|most| size > *most)
                .map(|most| format!("at most {most}{unit}"))
        })
    }

    /// Such as `integer`, `list of string` or `low | high`.
    pub(crate) fn describe(self) -> String {
        let mut choices: Vec<_> = self.choices().into_iter().map(plain).collect();
        if !choices.is_empty() {
            choices.extend(self.allows("object").then(|| "object".to_owned()));
            return choices.join(" | ");
        }
        let kinds = ["string", "integer", "number", "boolean", "array", "object"];
        let words: Vec<_> = kinds.into_iter().filter(|kind| self.allows(kind)).collect();
        match self.items() {
            Some(items) if words == ["array"] && items.items().is_none() => {
                format!("list of {}", items.describe())
            }
            _ if words.is_empty() => "any".to_owned(),
            _ => words.join(" or ").replace("array", "list"),
        }
    }

    fn choices(self) -> Vec<&'s Value> {
        let of = |form: &'s Value| {
            form["enum"].as_array().into_iter().flatten().chain(form.get("const"))
        };
        self.forms().into_iter().flat_map(of).filter(|choice| !choice.is_null()).collect()
    }

    fn allows(self, kind: &str) -> bool {
        self.forms().iter().any(|form| has_type(form, kind))
            || (kind == "string" && self.choices().iter().any(|choice| choice.is_string()))
    }

    /// Itself, and each schema that it refers to or is a union of.
    fn forms(self) -> Vec<&'s Value> {
        let (mut all, mut level) = (Vec::new(), vec![self.own]);
        for _ in 0..MAX_DEPTH {
            let inner = |form: &&'s Value| {
                let target = form["$ref"]
                    .as_str()
                    .and_then(|place| self.root.pointer(place.strip_prefix('#')?));
                let branches = ["anyOf", "oneOf", "allOf"].map(|keyword| form[keyword].as_array());
                branches.into_iter().flatten().flatten().chain(target)
            };
            let next = level.iter().flat_map(inner).collect();
            all.append(&mut level);
            level = next;
        }
        all
    }
}

fn has_type(form: &Value, kind: &str) -> bool {
    form["type"] == kind
        || form["type"].as_array().is_some_and(|kinds| kinds.iter().any(|own| own == kind))
}
