//! A compiled schema, and the questions that the rest of the crate asks of it.

use std::fmt;
use std::time::Instant;

use serde_json::Value;

use super::Types;
use super::compile::dialect::Plain;
use super::compile::{Compiled, compile};
use super::reading::{Reading, Risks};
use super::rules::{ObjectRules, RuleId, Rules};
use super::walk::{Rewrite, Walk};
use crate::error::Issue;
use crate::json::{Document, Json, Read};
use crate::text::shorten;

pub(super) const ROOT: RuleId = 0;

#[derive(Debug)]
pub(crate) struct Validator {
    pub(super) rules: Vec<Rules>,
    /// Whether some subschema's verdict is needed twice, to find what it evaluated.
    pub(super) has_unevaluated: bool,
    /// Whether it was derived from the Rust type that reads the value.
    is_derived: bool,
    pub(super) has_defaults: bool,
    /// The JSON Pointer of each subschema.
    pub(super) places: Vec<String>,
    /// Present if serde may read a valid value in another way than the schema does.
    #[cfg(feature = "schemars")]
    pub(super) serde_model: Option<Box<super::reading::model::SerdeModel>>,
}

/// Who wrote a document.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    /// `schemars`, from the Rust type that reads or writes the value.
    Derived,
    Zod,
    /// Anyone. It comes with its reader, which a server without such a document then does not link.
    Foreign(fn(&Value) -> Result<Compiled, Vec<String>>),
}

/// What may be done to a value that is invalid as sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repair {
    Never,
    /// Mend what models often get wrong.
    Lenient,
    /// Every value arrived as a string, and an empty one stands for a field left blank.
    FromStrings,
}

/// All that may be done to arguments, and the limits on doing it.
#[derive(Clone, Copy)]
pub(crate) struct Admission<'a> {
    pub(crate) repair: Repair,
    /// Names that hosts add to a call. They are dropped from the root, if it refuses them.
    pub(crate) ignored: &'a [String],
    /// When to give up. The issues are then meaningless.
    pub(crate) deadline: Option<Instant>,
    /// Asks for the memory of a copy. After a refusal, the result is meaningless.
    pub(crate) reserve: &'a dyn Fn(usize) -> bool,
}

impl Validator {
    /// Fails with one sentence for each keyword that cannot be enforced.
    #[cold]
    pub(crate) fn new(document: &Value, origin: Origin) -> Result<Self, Vec<String>> {
        let Compiled { rules, places } = match origin {
            Origin::Foreign(read) => read(document),
            Origin::Derived | Origin::Zod => compile(document, &mut Plain(document)),
        }?;
        let has_unevaluated = rules.iter().any(|rules| {
            rules.array.as_ref().is_some_and(|array| array.unevaluated.is_some())
                || rules.object.as_ref().is_some_and(|object| object.unevaluated.is_some())
        });
        let has_defaults = rules.iter().any(|rules| rules.default.is_some());
        let is_derived = matches!(origin, Origin::Derived);
        let mut validator = Self {
            rules,
            has_unevaluated,
            is_derived,
            has_defaults,
            places: Vec::new(),
            #[cfg(feature = "schemars")]
            serde_model: None,
        };

        let mut problems = Vec::new();
        for (id, place) in places.iter().enumerate() {
            match validator.fault_of_default(id) {
                // JSON Schema allows it, and generators write it: `"default": null` on a string.
                Some(_) if matches!(origin, Origin::Foreign(_)) => {
                    validator.rules[id].default = None;
                }
                Some(why) => {
                    problems.push(format!("`default` at #{place} breaks its own schema: {why}"));
                }
                None => {}
            }
        }
        validator.places = places;
        if problems.is_empty() { Ok(validator) } else { Err(problems) }
    }

    /// A subschema, and those that always apply with it through `$ref` and `allOf`.
    pub(super) fn parts(&self, id: RuleId) -> Vec<RuleId> {
        self.closure(&[id], |rules, next| next.extend(&rules.all_of))
    }

    /// Whether a value can be, at any depth, what serde copies before it reads it: one of several forms
    /// other than `null`, or a struct with a flattened map.
    pub(super) fn is_copied_at_any_depth(&self) -> bool {
        let is_form = |id: &&RuleId| self.rules[**id].admits != Types::NULL;
        let unions = self
            .rules
            .iter()
            .filter_map(|rules| rules.in_place.as_ref())
            .flat_map(|rules| rules.unions());
        self.rules.iter().any(|rules| rules.referenced)
            && (unions
                .map(|branches| branches.iter().filter(is_form).count())
                .any(|forms| forms > 1)
                || self
                    .objects()
                    .any(|object| !object.properties.is_empty() && self.is_map(object)))
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = &ObjectRules> {
        self.rules.iter().filter_map(|rules| rules.object.as_deref())
    }

    fn is_map(&self, object: &ObjectRules) -> bool {
        !object.patterns.is_empty()
            || object.additional.is_some_and(|rest| self.rules[rest].admits != Types::NONE)
    }

    /// Whether some part takes any value, or any members: a `Value` or a map, for a derived schema.
    pub(super) fn admits_anything_somewhere(&self) -> bool {
        self.rules.iter().any(|rules| rules.admits == Types::ANY)
            || self.objects().any(|object| self.is_map(object))
    }

    /// Where serde may read this valid value in another way than the schema does.
    #[cfg(feature = "schemars")]
    fn risks(&self, valid: Json<'_>) -> Risks {
        self.serde_model.as_ref().map(|model| model.risks(self, valid)).unwrap_or_default()
    }

    #[cfg(not(feature = "schemars"))]
    #[expect(clippy::unused_self)]
    fn risks(&self, _valid: Json<'_>) -> Risks {
        Risks::default()
    }

    /// The types that a value can have.
    pub(super) fn root_types(&self) -> Types {
        self.rules[ROOT].admits
    }

    fn fault_of_default(&self, id: RuleId) -> Option<String> {
        match Document::from_value(self.rules[id].default.as_deref()?) {
            Ok(default) => Walk::new(self).issues(id, default.root()).first().map(Issue::to_string),
            Err(why) => Some(why.to_string()),
        }
    }

    pub(super) fn default_of(&self, id: RuleId) -> Option<&Value> {
        self.parts(id).into_iter().find_map(|id| self.rules[id].default.as_deref())
    }

    /// A default that would make the value invalid, through a rule about its siblings, is left out.
    fn fill_defaults(
        &self,
        valid: Json<'_>,
        admission: Admission<'_>,
    ) -> Option<Document<'static>> {
        let fill = |except: &[RuleId]| {
            let filled = Rewrite::FillDefaults { except }.apply(self, admission, valid)?;
            // A derived schema fills in only `null`, for a type that reads that as an absent member.
            Some(
                (self.is_derived || self.judge(filled.root(), admission.deadline).is_ok())
                    .then_some(filled),
            )
        };
        // The outer `None` means that time or memory has run out.
        fill(&[])?.or_else(|| {
            let mut left_out: Vec<_> =
                (0..self.rules.len()).filter(|&id| self.default_of(id).is_some()).collect();
            let mut best = None;
            for _ in 0..left_out.len() {
                let tried = left_out.remove(0);
                match fill(&left_out)? {
                    Some(filled) => best = Some(filled),
                    None => left_out.push(tried),
                }
            }
            best
        })
    }

    /// Gives the verdict at once, and goes back for the reasons only if it is "no".
    fn judge(&self, json: Json<'_>, deadline: Option<Instant>) -> Result<(), Vec<Issue>> {
        check_keys(json)?;
        let mut walk = Walk::new(self);
        walk.deadline = deadline;
        if walk.passes(ROOT, json) && walk.undecided.is_none() {
            Ok(())
        } else {
            Err(walk.issues(ROOT, json))
        }
    }

    /// The types that the root's property `name` can have.
    pub(crate) fn types_of(&self, name: &str) -> Types {
        self.property(name).map_or(Types::ANY, |id| self.rules[id].admits)
    }

    /// Every value that the root's property `name` can have, if they are few enough to be listed.
    pub(crate) fn choices_of(&self, name: &str) -> Vec<&Value> {
        let Some(id) = self.property(name) else { return Vec::new() };
        self.listed_values(&[id])
    }

    fn property(&self, name: &str) -> Option<RuleId> {
        self.parts(ROOT)
            .into_iter()
            .find_map(|id| self.rules[id].object.as_ref()?.property(name)?.rule)
    }

    /// `roots` and the subschemas that `follow` leads to from them, each once.
    pub(super) fn closure(
        &self,
        roots: &[RuleId],
        mut follow: impl FnMut(&super::rules::InPlace, &mut Vec<RuleId>),
    ) -> Vec<RuleId> {
        let mut found = Vec::new();
        let mut pending: Vec<_> = roots.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            if !found.contains(&id) {
                found.push(id);
                if let Some(in_place) = &self.rules[id].in_place {
                    let before = pending.len();
                    follow(in_place, &mut pending);
                    pending[before..].reverse();
                }
            }
        }
        found
    }

    /// These schemas, their parts and the branches of their unions.
    pub(super) fn with_branches(&self, roots: &[RuleId]) -> Vec<RuleId> {
        self.closure(roots, |in_place, next| {
            next.extend(in_place.all_of.iter().chain(in_place.unions().flatten()));
        })
    }

    /// The values that `enum` and `const` name in these schemas and in their branches.
    pub(super) fn listed_values(&self, roots: &[RuleId]) -> Vec<&Value> {
        let all = self.with_branches(roots);
        all.into_iter().flat_map(|id| &self.rules[id].choices).flat_map(|c| &c.listed).collect()
    }
}

/// The [`Validator`] as a trait object. The dispatcher calls only this, so a server without schemas
/// does not link the validator.
pub(crate) trait Enforce: Send + Sync {
    fn check(&self, json: Json<'_>) -> Result<(), Vec<Issue>>;

    /// Checks an input. `Some` is what the handler gets in its place: mended, or with defaults.
    fn check_and_mend(
        &self,
        sent: Json<'_>,
        admission: Admission<'_>,
    ) -> Result<Option<Document<'static>>, Vec<Issue>>;

    /// Has `read` read a valid value, and fails unless it has got exactly that value.
    fn read(&self, valid: Json<'_>, read: Read<'_>) -> Result<(), Issue>;

    fn without_defaults(&self, valid: Json<'_>) -> Option<Document<'static>>;
}

/// As a supertrait, `Debug` would link the formatting of every rule into every server.
impl fmt::Debug for dyn Enforce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Validator")
    }
}

impl Enforce for Validator {
    fn check(&self, json: Json<'_>) -> Result<(), Vec<Issue>> {
        self.judge(json, None)
    }

    fn without_defaults(&self, valid: Json<'_>) -> Option<Document<'static>> {
        let (repair, reserve) = (Repair::Never, &|_| true);
        let admission = Admission { repair, ignored: &[], deadline: None, reserve };
        Rewrite::DropDefaults.apply(self, admission, valid)
    }

    fn read(&self, valid: Json<'_>, read: Read<'_>) -> Result<(), Issue> {
        let form_at = |target| Walk::new(self).form_at(&[ROOT], valid, target);
        Reading { sent: valid, risks: self.risks(valid), read, form_at: &form_at }.run()
    }

    fn check_and_mend(
        &self,
        sent: Json<'_>,
        admission: Admission<'_>,
    ) -> Result<Option<Document<'static>>, Vec<Issue>> {
        let may_change = || {
            admission.repair != Repair::Never
                || admission.ignored.iter().any(|name| sent.get(name).is_some())
        };
        let mended = match self.judge(sent, admission.deadline) {
            Ok(()) => None,
            Err(issues) if !may_change() || sent.duplicates().next().is_some() => {
                return Err(issues);
            }
            Err(issues) => {
                let mended = Rewrite::Mend.apply(self, admission, sent).ok_or(issues)?;
                self.judge(mended.root(), admission.deadline)?;
                Some(mended)
            }
        };
        let valid = mended.as_ref().map_or(sent, Document::root);
        Ok(self.has_defaults.then(|| self.fill_defaults(valid, admission)).flatten().or(mended))
    }
}

/// Refuses a repeated key: the validator would see both of its values, and the handler only one.
pub(super) fn check_keys(json: Json<'_>) -> Result<(), Vec<Issue>> {
    let Some(repeat) = json.duplicates().next() else { return Ok(()) };
    let path = shorten(&json.path_to(repeat), 200).into_owned();
    Err(vec![Issue::new(path, "appears twice; send it once".to_owned())])
}
