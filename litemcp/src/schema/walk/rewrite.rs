//! Copies a value with changes that its schema calls for. The copy is validated afresh.

use serde_json::{Map, Value};

use super::Walk;
use crate::json::{Document, Entries, Json, MAX_DEPTH, Shape};
use crate::schema::rules::{ObjectRules, RuleId};
use crate::schema::traverse::Keyed;
use crate::schema::{Repair, Types, Validator};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::schema) enum Rewrite {
    /// Read JSON text as the value that it spells, and drop a blank for an optional property.
    Mend(Repair),
    FillDefaults,
}

impl Rewrite {
    pub(in crate::schema) fn apply(
        self,
        validator: &Validator,
        id: RuleId,
        json: Json<'_>,
    ) -> Value {
        let walk = Walk::new(validator);
        Rewriter { rewrite: self, walk, depth_left: MAX_DEPTH, filling: Vec::new() }
            .copy(&[id], json)
    }
}

struct Rewriter<'v> {
    rewrite: Rewrite,
    walk: Walk<'v>,
    depth_left: usize,
    /// The defaults that are being filled in. A recursive schema would repeat them for ever.
    filling: Vec<RuleId>,
}

impl<'v> Rewriter<'v> {
    fn is_valid(&mut self, rules: &[RuleId], json: Json<'_>) -> bool {
        rules.iter().all(|&id| self.walk.passes(id, json))
    }

    fn copy(&mut self, rules: &[RuleId], json: Json<'_>) -> Value {
        let mending = self.rewrite != Rewrite::FillDefaults;
        if rules.is_empty() || self.depth_left == 0 || (mending && self.is_valid(rules, json)) {
            return json.to_value();
        }
        self.depth_left -= 1;
        let copy = match json.shape() {
            Shape::String(text) if mending => {
                self.parse(rules, text).unwrap_or_else(|| text.into())
            }
            Shape::Array(items) => {
                let applied = self.walk.applied(rules, json);
                let arrays: Vec<_> =
                    applied.iter().filter_map(|&id| self.walk.rules(id).array.as_deref()).collect();
                let copies = items.enumerate().map(|(index, item)| {
                    let rules: Vec<_> = arrays.iter().filter_map(|a| a.rule_at(index)).collect();
                    self.copy(&rules, item)
                });
                copies.collect()
            }
            Shape::Object(entries) => Value::Object(self.copy_object(rules, json, entries)),
            _ => json.to_value(),
        };
        self.depth_left += 1;
        copy
    }

    fn copy_object(
        &mut self,
        rules: &[RuleId],
        json: Json<'_>,
        entries: Entries<'_>,
    ) -> Map<String, Value> {
        let applied = self.walk.applied(rules, json);
        let objects: Vec<&'v ObjectRules> =
            applied.iter().filter_map(|&id| self.walk.rules(id).object.as_deref()).collect();
        let mut copy = Map::new();
        for (name, value) in entries {
            let rules: Vec<_> = objects.iter().flat_map(|object| object.rules_for(name)).collect();
            let mut mentions = objects.iter().filter_map(|object| object.property(name)).peekable();
            let optional = mentions.peek().is_some() && mentions.all(|property| !property.required);
            if !(optional && self.is_blank(value) && !self.is_valid(&rules, value)) {
                copy.set(name, self.copy(&rules, value));
            }
        }
        if self.rewrite == Rewrite::FillDefaults {
            for (name, id) in objects.into_iter().flat_map(ObjectRules::declared) {
                if !copy.has(name)
                    && let Some(default) = self.default_of(id)
                {
                    copy.set(name, default);
                }
            }
        }
        copy
    }

    fn is_blank(&self, json: Json<'_>) -> bool {
        match self.rewrite {
            Rewrite::Mend(Repair::FromStrings) => json.is_null() || json.as_str() == Some(""),
            Rewrite::Mend(_) => json.is_null(),
            Rewrite::FillDefaults => false,
        }
    }

    /// The value that `text` spells, if the schema has a use for its type.
    fn parse(&mut self, rules: &[RuleId], text: &str) -> Option<Value> {
        let mut booleans = ["true", "false"].into_iter();
        let text = booleans.find(|word| word.eq_ignore_ascii_case(text.trim())).unwrap_or(text);
        let document = Document::parse(text, self.depth_left).ok()?;
        let json = document.root();
        let found = Types::of(&json.shape());
        let wanted = rules.iter().all(|&id| self.walk.rules(id).admits.overlaps(found));
        let usable = wanted && !found.overlaps(Types::STRING) && json.duplicates().next().is_none();
        usable.then(|| self.copy_other(rules, json, None))
    }

    /// A property's default, with the defaults within it filled in.
    fn default_of(&mut self, id: RuleId) -> Option<Value> {
        if self.filling.contains(&id) {
            return None;
        }
        let parts = self.walk.validator.closure(&[id], |rules, next| next.extend(&rules.all_of));
        let default = parts.into_iter().find_map(|id| self.walk.rules(id).default.as_deref())?;
        let document = Document::from_value(default).ok()?;
        Some(self.copy_other(&[id], document.root(), Some(id)))
    }

    /// Copies from another document, to which the remembered verdicts do not apply.
    fn copy_other(&self, rules: &[RuleId], json: Json<'_>, filling: Option<RuleId>) -> Value {
        let filling = self.filling.iter().copied().chain(filling).collect();
        Self { walk: Walk::new(self.walk.validator), filling, ..*self }.copy(rules, json)
    }
}
