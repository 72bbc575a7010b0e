//! A schema in the form that the walk reads: one [`Rules`] for each subschema.

use std::cmp::Ordering;

use serde_json::Value;

use super::Types;
use super::fast_path::FastPath;
use super::format::Format;
use super::pattern::Pattern;
use crate::json::{Json, Number, Shape};

/// An index into the validator's rules. The root is 0.
pub(super) type RuleId = usize;

#[derive(Debug, Default)]
pub(super) struct Rules {
    /// What `type` allows; nothing for the schema `false`.
    pub(super) types: Types,
    /// The types that can pass, with `enum` and the in-place subschemas taken into account.
    pub(super) admits: Types,
    pub(super) fast_path: FastPath,
    /// Reached by a `$ref`, so the same value can come here along many paths.
    pub(super) referenced: bool,
    pub(super) choices: Vec<Choices>,
    pub(super) bounds: Vec<Bound>,
    pub(super) multiple_of: Option<Number>,
    /// The Rust type that will read the number, and must hold it exactly.
    pub(super) float: Option<Float>,
    pub(super) string: Option<Box<StringRules>>,
    pub(super) array: Option<Box<ArrayRules>>,
    pub(super) object: Option<Box<ObjectRules>>,
    pub(super) in_place: Option<Box<InPlace>>,
    /// What the validator fills in.
    pub(super) default: Option<Box<Value>>,
    /// The default that serde fills in.
    pub(super) implied: Option<Box<Value>>,
}

impl Rules {
    /// Whether all that it says of a value is what that must not be.
    pub(super) fn is_only_a_negation(&self) -> bool {
        let is_negation = |rules: &InPlace| rules.not.is_some() && rules.subschemas().count() == 1;
        self.types == Types::ANY
            && self.object.is_none()
            && self.in_place.as_deref().is_some_and(is_negation)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Float {
    Single,
    Double,
}

/// The values of an `enum`, or the one value of a `const`.
#[derive(Debug)]
pub(super) struct Choices {
    pub(super) listed: Vec<Value>,
    pub(super) types: Types,
    /// Sorted.
    pub(super) strings: Vec<String>,
    /// The canonical text of the other values, sorted.
    pub(super) others: Vec<String>,
}

impl Choices {
    pub(super) fn contains(&self, json: Json<'_>) -> bool {
        match json.shape() {
            Shape::String(text) => self.strings.binary_search_by(|one| (**one).cmp(text)).is_ok(),
            shape if !self.types.overlaps(Types::of(&shape)) => false,
            // No value that is larger than all those listed is written out to be compared.
            Shape::Array(_) | Shape::Object(_)
                if self.others.iter().all(|text| text.len() < json.node_count()) =>
            {
                false
            }
            _ => self.others.binary_search(&json.canonical()).is_ok(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub(super) limit: Number,
    /// The side of the limit that values must be on.
    pub(super) side: Ordering,
    pub(super) inclusive: bool,
}

impl Bound {
    #[inline]
    pub(super) fn allows(&self, number: Number) -> bool {
        match number.compare(self.limit) {
            Ordering::Equal => self.inclusive,
            side => side == self.side,
        }
    }
}

/// How many characters, items, properties or matches there may be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Count {
    pub(super) min: usize,
    pub(super) max: usize,
}

impl Count {
    #[inline]
    pub(super) fn allows(self, count: usize) -> bool {
        (self.min..=self.max).contains(&count)
    }
}

impl Default for Count {
    fn default() -> Self {
        Self { min: 0, max: usize::MAX }
    }
}

#[derive(Debug, Default)]
pub(super) struct StringRules {
    pub(super) length: Count,
    pub(super) pattern: Option<Pattern>,
    pub(super) format: Option<&'static Format>,
}

impl StringRules {
    /// The form that the string must have, in words, if it is a known one.
    pub(super) fn expected(&self) -> Option<&'static str> {
        self.format.map(|format| format.expected).or_else(|| self.pattern.as_ref()?.expected)
    }
}

#[derive(Debug, Default)]
pub(super) struct ArrayRules {
    pub(super) length: Count,
    pub(super) unique: bool,
    pub(super) prefix: Vec<RuleId>,
    pub(super) items: Option<RuleId>,
    pub(super) contains: Option<RuleId>,
    pub(super) min_contains: Option<usize>,
    pub(super) max_contains: Option<usize>,
    pub(super) unevaluated: Option<RuleId>,
}

impl ArrayRules {
    #[inline]
    pub(super) fn rule_at(&self, index: usize) -> Option<RuleId> {
        self.prefix.get(index).copied().or(self.items)
    }
}

#[derive(Debug, Default)]
pub(super) struct ObjectRules {
    pub(super) size: Count,
    /// Every name in `properties` or `required`, sorted.
    pub(super) properties: Vec<Property>,
    pub(super) required_count: usize,
    pub(super) patterns: Vec<(Pattern, RuleId)>,
    pub(super) additional: Option<RuleId>,
    pub(super) names: Option<RuleId>,
    pub(super) dependent_required: Vec<(String, Vec<String>)>,
    pub(super) unevaluated: Option<RuleId>,
}

#[derive(Debug)]
pub(super) struct Property {
    pub(super) name: String,
    /// Absent for a name that only `required` mentions.
    pub(super) rule: Option<RuleId>,
    pub(super) required: bool,
}

impl ObjectRules {
    #[inline]
    pub(super) fn property(&self, name: &str) -> Option<&Property> {
        // Among a few names, most comparisons end at the length.
        if self.properties.len() <= 16 {
            return self.properties.iter().find(|property| property.name == name);
        }
        let index = self.properties.binary_search_by(|property| (*property.name).cmp(name));
        self.properties.get(index.ok()?)
    }

    /// The subschemas that apply to the member called `name`.
    pub(super) fn rules_for(&self, name: &str) -> Vec<RuleId> {
        let declared = self.property(name).and_then(|property| property.rule);
        let matched =
            self.patterns.iter().filter(|(pattern, _)| pattern.is_match(name) == Some(true));
        let mut rules: Vec<_> = declared.into_iter().chain(matched.map(|&(_, id)| id)).collect();
        if rules.is_empty() {
            rules.extend(self.additional);
        }
        rules
    }

    /// The names under `properties`, each with its subschema.
    pub(super) fn declared(&self) -> impl Iterator<Item = (&str, RuleId)> {
        self.properties.iter().filter_map(|property| Some((&*property.name, property.rule?)))
    }
}

/// Subschemas that apply to the same value as their parent.
#[derive(Debug, Default)]
pub(super) struct InPlace {
    /// `allOf` and `$ref`.
    pub(super) all_of: Vec<RuleId>,
    pub(super) any_of: Vec<RuleId>,
    pub(super) one_of: Vec<RuleId>,
    pub(super) not: Option<RuleId>,
    pub(super) condition: Option<RuleId>,
    pub(super) then: Option<RuleId>,
    pub(super) otherwise: Option<RuleId>,
    pub(super) dependent: Vec<(String, RuleId)>,
}

impl InPlace {
    pub(super) fn unions(&self) -> impl Iterator<Item = &[RuleId]> {
        [&*self.any_of, &*self.one_of].into_iter().filter(|branches| !branches.is_empty())
    }

    pub(super) fn subschemas(&self) -> impl Iterator<Item = RuleId> {
        let lists = self.all_of.iter().chain(&self.any_of).chain(&self.one_of).copied();
        let singles = [self.not, self.condition, self.then, self.otherwise].into_iter().flatten();
        lists.chain(singles).chain(self.dependent.iter().map(|&(_, id)| id))
    }
}
