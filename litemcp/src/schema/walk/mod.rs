//! The one pass over a value that gives both the verdict and its reasons.
//!
//! A walk is either quick, and stops at the first fault without describing it, or explaining, and
//! collects faults up to a cap. Verdicts that could be asked for twice are remembered, so the cost
//! is at most the size of the schema times the size of the value.

mod array;
mod branches;
mod messages;
mod object;
mod rewrite;
mod scalar;

use std::collections::BTreeMap;
use std::time::Instant;

pub(super) use rewrite::Rewrite;

use super::Types;
use super::pattern::Pattern;
use super::rules::{InPlace, RuleId, Rules};
use crate::error::Issue;
use crate::json::{Json, Position, Shape, pointer_to};
use crate::schema::validator::Validator;
use crate::text::shorten;

const MAX_ISSUES: usize = 20;
/// A string, list or object that is too long by more than this gets no other check, since patterns and
/// `uniqueItems` cost far more than counting does.
const EXCESS_THAT_IS_CHECKED: usize = 100;
/// A verdict is remembered only if it took this many steps, which bounds the memory for them.
const STEPS_WORTH_REMEMBERING: usize = 32;
const STEPS_PER_LOOK_AT_CLOCK: usize = 1024;
const MAX_PATH_CHARS: usize = 200;
const MAX_MESSAGE_CHARS: usize = 600;

/// Ends the walk: a quick one at its first fault, an explaining one at its cap.
struct Stop;

type Step = Result<(), Stop>;

#[derive(PartialEq)]
struct Fault {
    at: Position,
    /// The property that the object at `at` lacks.
    missing: Option<String>,
    message: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    Failed,
    Explained,
}

pub(super) struct Walk<'v> {
    validator: &'v Validator,
    explaining: bool,
    faults: Vec<Fault>,
    verdicts: BTreeMap<(Position, RuleId), Verdict>,
    /// A value at which a pattern reached its bound, or the time ran out. Then nothing passes, not even under `not`.
    pub(super) undecided: Option<Position>,
    pub(super) deadline: Option<Instant>,
    steps: usize,
    /// Like `steps`, but a verdict that is remembered counts as none.
    unremembered_steps: usize,
}

impl<'v> Walk<'v> {
    pub(super) fn new(validator: &'v Validator) -> Self {
        let (faults, verdicts) = (Vec::new(), BTreeMap::new());
        Self {
            validator,
            explaining: false,
            faults,
            verdicts,
            undecided: None,
            deadline: None,
            steps: 0,
            unremembered_steps: 0,
        }
    }

    pub(super) fn passes(&mut self, id: RuleId, json: Json<'_>) -> bool {
        let explaining = std::mem::replace(&mut self.explaining, false);
        let step = if self.validator.has_unevaluated {
            self.check_once(id, json)
        } else {
            self.check(id, json)
        };
        self.explaining = explaining;
        step.is_ok()
    }

    pub(super) fn issues(mut self, id: RuleId, root: Json<'_>) -> Vec<Issue> {
        self.explaining = true;
        let complete = self.undecided.is_some() || self.check(id, root).is_ok();
        if let Some(at) = self.undecided {
            let message =
                "takes too many steps to match against its pattern; send a shorter text".to_owned();
            self.faults = vec![Fault { at, missing: None, message }];
        }
        let describe = |Fault { at, missing, message }| {
            let parent = root.path_to(at);
            let path = missing.map(|name| pointer_to(&parent, &name)).unwrap_or(parent);
            let message = shorten(&message, MAX_MESSAGE_CHARS).into_owned();
            Issue::new(shorten(&path, MAX_PATH_CHARS).into_owned(), message)
        };
        let mut issues: Vec<_> = self.faults.into_iter().map(describe).collect();
        if !complete {
            issues.push(Issue::new(String::new(), "more problems are not listed".to_owned()));
        }
        issues
    }

    #[inline]
    fn rules(&self, id: RuleId) -> &'v Rules {
        &self.validator.rules[id]
    }

    #[inline]
    fn check(&mut self, id: RuleId, json: Json<'_>) -> Step {
        let rules = self.rules(id);
        if rules.fast_path.allows(json) {
            Ok(())
        } else if rules.referenced {
            self.check_once(id, json)
        } else {
            self.apply(id, rules, json)
        }
    }

    fn check_once(&mut self, id: RuleId, json: Json<'_>) -> Step {
        let key = (json.position(), id);
        match (self.verdicts.get(&key), self.explaining) {
            (Some(Verdict::Passed), _) | (Some(Verdict::Explained), true) => Ok(()),
            (Some(_), false) => Err(Stop),
            (Some(Verdict::Failed), true) => {
                self.verdicts.insert(key, Verdict::Explained);
                self.apply(id, self.rules(id), json)
            }
            (None, explaining) => {
                self.explaining = false;
                let before = self.unremembered_steps;
                let passed = self.apply(id, self.rules(id), json).is_ok();
                self.explaining = explaining;
                // A long text or list is much work, even where it takes no steps.
                self.unremembered_steps += json.breadth() / 8;
                if self.unremembered_steps - before < STEPS_WORTH_REMEMBERING
                    && (passed || !explaining)
                {
                    return if passed { Ok(()) } else { Err(Stop) };
                }
                self.unremembered_steps = before;
                self.verdicts.insert(key, if passed { Verdict::Passed } else { Verdict::Failed });
                if passed { Ok(()) } else { self.check_once(id, json) }
            }
        }
    }

    fn apply(&mut self, id: RuleId, rules: &'v Rules, json: Json<'_>) -> Step {
        self.count_step(json)?;
        let shape = json.shape();
        if !rules.admits.overlaps(Types::of(&shape))
            || !rules.choices.iter().all(|one| one.contains(json))
        {
            return self.fault(json, move |walk| walk.mismatch(&[id], json));
        }
        match (shape, rules) {
            (Shape::Number(number), _) => self.check_number(rules, json, number)?,
            (Shape::String(text), Rules { string: Some(string), .. }) => {
                self.check_string(string, json, text)?;
            }
            (Shape::Array(items), Rules { array: Some(array), .. }) => {
                self.check_array(id, array, json, items)?;
            }
            (Shape::Object(entries), Rules { object: Some(object), .. }) => {
                self.check_object(id, object, json, entries)?;
            }
            _ => {}
        }
        match &rules.in_place {
            Some(in_place) => self.check_in_place(in_place, json),
            None => Ok(()),
        }
    }

    fn check_in_place(&mut self, rules: &'v InPlace, json: Json<'_>) -> Step {
        rules.all_of.iter().try_for_each(|&id| self.check(id, json))?;
        if !rules.any_of.is_empty() && !rules.any_of.iter().any(|&id| self.passes(id, json)) {
            self.explain_union(&rules.any_of, json)?;
        }
        if !rules.one_of.is_empty() {
            match rules.one_of.iter().filter(|&&id| self.passes(id, json)).take(2).count() {
                0 => self.explain_union(&rules.one_of, json)?,
                1 => {}
                _ => self.fault(json, |walk| walk.ambiguous(&rules.one_of))?,
            }
        }
        if let Some(not) = rules.not
            && self.passes(not, json)
        {
            self.fault(json, |walk| walk.excluded(not, json))?;
        }
        if let Some(condition) = rules.condition {
            let outcome = if self.passes(condition, json) { rules.then } else { rules.otherwise };
            outcome.map_or(Ok(()), |id| self.check(id, json))?;
        }
        let mut dependent = rules.dependent.iter().filter(|(name, _)| json.get(name).is_some());
        dependent.try_for_each(|&(_, id)| self.check(id, json))
    }

    /// Ends the walk once it has no verdict to give.
    #[inline]
    fn count_step(&mut self, json: Json<'_>) -> Step {
        self.steps += 1;
        self.unremembered_steps += 1;
        if self.steps.is_multiple_of(STEPS_PER_LOOK_AT_CLOCK) && self.is_overdue() {
            self.undecided.get_or_insert(json.position());
        }
        if self.undecided.is_none() { Ok(()) } else { Err(Stop) }
    }

    fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Whether `text`, which is `json` or its key, matches.
    fn matches(&mut self, pattern: &Pattern, text: &str, json: Json<'_>) -> bool {
        // After one match has taken all its steps, no other is tried.
        let verdict = if self.undecided.is_none() && !self.is_overdue() {
            pattern.is_match(text)
        } else {
            None
        };
        verdict.unwrap_or_else(|| {
            self.undecided.get_or_insert(json.position());
            false
        })
    }

    /// `message` is a closure, so that a walk that only wants the verdict formats nothing.
    #[cold]
    fn fault(&mut self, json: Json<'_>, message: impl FnOnce(&mut Self) -> String) -> Step {
        if !self.explaining {
            return Err(Stop);
        }
        let message = message(self);
        self.record(Fault { at: json.position(), missing: None, message })
    }

    fn missing(&mut self, object: Json<'_>, name: &str, message: String) -> Step {
        self.record(Fault { at: object.position(), missing: Some(name.to_owned()), message })
    }

    #[cold]
    fn record(&mut self, fault: Fault) -> Step {
        if !self.explaining || self.faults.len() == MAX_ISSUES {
            return Err(Stop);
        }
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
        Ok(())
    }
}
