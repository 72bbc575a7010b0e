//! The keywords of objects.

use super::messages::{counted, listed};
use super::{EXCESS_THAT_IS_CHECKED, Step, Stop, Walk};
use crate::json::{Entries, Json};
use crate::schema::Types;
use crate::schema::rules::{ObjectRules, RuleId};
use crate::text::{nearest, quoted};

impl Walk<'_> {
    pub(super) fn check_object(
        &mut self,
        id: RuleId,
        rules: &ObjectRules,
        json: Json<'_>,
        entries: Entries<'_>,
    ) -> Step {
        if !rules.size.allows(entries.len()) {
            self.fault(json, |_| counted(rules.size, "key", entries.len()))?;
            if entries.len() > rules.size.max.saturating_add(EXCESS_THAT_IS_CHECKED) {
                return Ok(());
            }
        }
        if let Some(names) = rules.names {
            self.check_names(names, entries)?;
        }
        let mut required_seen = 0;
        for (name, value) in entries {
            let mut known = false;
            if let Some(property) = rules.property(name) {
                required_seen += usize::from(property.required);
                if let Some(rule) = property.rule {
                    known = true;
                    self.check(rule, value)?;
                }
            }
            for (pattern, rule) in &rules.patterns {
                if self.matches(pattern, name, value) {
                    known = true;
                    self.check(*rule, value)?;
                }
            }
            if let Some(rest) = rules.additional.filter(|_| !known) {
                self.check_other_member(rest, &[id], json, (name, value))?;
            }
        }
        // Repeated keys were refused before the walk, so a full count means that none is missing.
        if required_seen != rules.required_count {
            self.explain_required(rules, json)?;
        }
        if !rules.dependent_required.is_empty() {
            self.check_dependent_required(rules, json)?;
        }
        match rules.unevaluated {
            Some(rest) => self.check_unevaluated_members(id, rest, json, entries),
            None => Ok(()),
        }
    }

    #[cold]
    fn explain_required(&mut self, rules: &ObjectRules, json: Json<'_>) -> Step {
        if !self.explaining {
            return Err(Stop);
        }
        for property in &rules.properties {
            if property.required && json.get(&property.name).is_none() {
                self.report_missing(json, &property.name, property.rule.as_slice())?;
            }
        }
        Ok(())
    }

    pub(super) fn report_missing(&mut self, json: Json<'_>, name: &str, rules: &[RuleId]) -> Step {
        let message = match rules {
            [] => "is required".to_owned(),
            _ => format!("is required; expected {}", self.expected(rules)),
        };
        self.missing(json, name, message)
    }

    /// Checks a member that none of `owners` declares against `rest`.
    fn check_other_member(
        &mut self,
        rest: RuleId,
        owners: &[RuleId],
        object: Json<'_>,
        (name, value): (&str, Json<'_>),
    ) -> Step {
        if self.rules(rest).types != Types::NONE {
            return self.check(rest, value);
        }
        self.fault(value, |walk| {
            let owners = owners.iter().filter_map(|&id| walk.rules(id).object.as_deref());
            let known: Vec<_> =
                owners.clone().flat_map(ObjectRules::declared).map(|(n, _)| n).collect();
            let unused = known.iter().copied().filter(|known| object.get(known).is_none());
            let patterns = owners.flat_map(|owner| &owner.patterns);
            let allowed = known.iter().map(|name| quoted(name));
            let allowed: Vec<_> = allowed
                .chain(patterns.map(|(p, _)| format!("names that match {}", p.source)))
                .collect();
            // A name is also cut short, as `older_than` is of `older_than_days`.
            let longer = || unused.clone().find(|known| name.len() > 3 && known.starts_with(name));
            match nearest(name, unused.clone()).or_else(longer) {
                Some(meant) => format!("unknown name; did you mean {}?", quoted(meant)),
                None if allowed.is_empty() => "unknown name; this object takes none".to_owned(),
                None => format!("unknown name; the known ones are {}", listed(&allowed, ", ")),
            }
        })
    }

    fn check_names(&mut self, rule: RuleId, entries: Entries<'_>) -> Step {
        for (_, value) in entries {
            if !self.passes(rule, value.key()) {
                self.fault(value, |walk| {
                    let issues = Walk::new(walk.validator).issues(rule, value.key());
                    let why = issues.first().map(crate::error::Issue::message).unwrap_or_default();
                    format!("this name is not allowed: {why}")
                })?;
            }
        }
        Ok(())
    }

    fn check_dependent_required(&mut self, rules: &ObjectRules, json: Json<'_>) -> Step {
        for (given, needed) in &rules.dependent_required {
            if json.get(given).is_some() {
                for name in needed.iter().filter(|name| json.get(name).is_none()) {
                    self.missing(
                        json,
                        name,
                        format!("is required when {} is given", quoted(given)),
                    )?;
                }
            }
        }
        Ok(())
    }

    fn check_unevaluated_members(
        &mut self,
        id: RuleId,
        rest: RuleId,
        json: Json<'_>,
        entries: Entries<'_>,
    ) -> Step {
        let applied = self.applied(&[id], json);
        for (name, value) in entries {
            let evaluated = applied.iter().any(|&other| {
                self.rules(other).object.as_ref().is_some_and(|object| {
                    (other != id && object.unevaluated.is_some())
                        || !object.rules_for(name).is_empty()
                })
            });
            if !evaluated {
                self.check_other_member(rest, &applied, json, (name, value))?;
            }
        }
        Ok(())
    }
}
