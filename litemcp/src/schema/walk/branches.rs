//! Decides which subschemas speak for a value: those that it matches, or those that it was meant to.

use super::{Step, Stop, Walk};
use crate::json::Json;
use crate::schema::Types;
use crate::schema::rules::{ObjectRules, Property, RuleId};

/// What a value that matches no branch of a union was trying to be.
enum Intent<'v> {
    Branch(RuleId),
    /// The branches are told apart by this property, which is absent or has none of their values.
    BadTag(&'v str, Vec<RuleId>),
    Unclear,
}

impl<'v> Walk<'v> {
    /// `roots` and the in-place subschemas that apply to `json` with them.
    pub(in crate::schema) fn applied(&mut self, roots: &[RuleId], json: Json<'_>) -> Vec<RuleId> {
        self.validator.closure(roots, |rules, next| {
            next.extend(&rules.all_of);
            for branches in rules.unions() {
                let before = next.len();
                next.extend(branches.iter().filter(|&&id| self.passes(id, json)));
                // No branch passed, so the value is invalid anyway. Following the branch that was meant
                // keeps its members from being reported as unknown too.
                if next.len() == before {
                    match self.intent(branches, json) {
                        Intent::Branch(id) => next.push(id),
                        Intent::BadTag(..) | Intent::Unclear => next.extend(branches),
                    }
                }
            }
            match rules.condition {
                Some(id) if self.passes(id, json) => {
                    next.extend([id].into_iter().chain(rules.then));
                }
                Some(_) => next.extend(rules.otherwise),
                None => {}
            }
            let dependent = rules.dependent.iter().filter(|(name, _)| json.get(name).is_some());
            next.extend(dependent.map(|&(_, id)| id));
        })
    }

    /// Reports the faults of the branch that was meant, not those of every branch.
    pub(super) fn explain_union(&mut self, branches: &[RuleId], json: Json<'_>) -> Step {
        if !self.explaining {
            return Err(Stop);
        }
        match self.intent(branches, json) {
            Intent::Branch(id) => self.check(id, json),
            Intent::BadTag(name, tags) => match json.get(name) {
                Some(tag) => self.fault(tag, |walk| walk.mismatch(&tags, tag)),
                None => self.report_missing(json, name, &tags),
            },
            Intent::Unclear => self.fault(json, |walk| walk.mismatch(branches, json)),
        }
    }

    fn intent(&mut self, branches: &[RuleId], json: Json<'_>) -> Intent<'v> {
        let found = Types::of(&json.shape());
        let mut candidates = branches.to_vec();
        candidates.retain(|&id| {
            self.rules(id).admits.overlaps(found) && !self.rules(id).is_only_a_negation()
        });
        if let [only] = candidates[..] {
            return Intent::Branch(only);
        }
        if found != Types::OBJECT {
            return Intent::Unclear;
        }
        if let Some((name, tags)) = self.common_tag(&candidates) {
            let mut matches =
                tags.iter().map(|&id| json.get(name).is_some_and(|t| self.passes(id, t)));
            candidates.retain(|_| matches.next() == Some(true));
            if candidates.is_empty() {
                return Intent::BadTag(name, tags);
            }
        }
        let known_keys = |id| self.properties(id).filter(|p| json.get(&p.name).is_some()).count();
        let best = candidates.into_iter().rev().map(|id| (id, known_keys(id))).max_by_key(|c| c.1);
        match best {
            Some((id, 1..)) => Intent::Branch(id),
            _ => Intent::Unclear,
        }
    }

    /// A property whose values every candidate lists, with each candidate's rule for it.
    fn common_tag(&self, candidates: &[RuleId]) -> Option<(&'v str, Vec<RuleId>)> {
        let tag_in = |id, name: &str| {
            let property = self.properties(id).find(|property| property.name == name)?;
            property.rule.filter(|&rule| property.required && !self.rules(rule).choices.is_empty())
        };
        self.properties(*candidates.first()?).find_map(|Property { name, .. }| {
            let tags: Option<_> = candidates.iter().map(|&id| tag_in(id, name)).collect();
            Some((&**name, tags?))
        })
    }

    /// Whether these schemas take a string only from a list, or in a known form such as a date's.
    pub(super) fn has_fixed_form(&self, roots: &[RuleId]) -> bool {
        self.validator.with_branches(roots).into_iter().map(|id| self.rules(id)).any(|rules| {
            !rules.choices.is_empty()
                || rules.string.as_ref().is_some_and(|string| string.expected().is_some())
        })
    }

    /// The properties that a schema always has, also through `$ref` and `allOf`.
    pub(in crate::schema) fn properties(
        &self,
        id: RuleId,
    ) -> impl Iterator<Item = &'v Property> + use<'v> {
        let validator = self.validator;
        let parts = validator.parts(id);
        let objects = parts.into_iter().filter_map(|id| validator.rules[id].object.as_deref());
        objects.flat_map(|object: &ObjectRules| &object.properties)
    }
}
