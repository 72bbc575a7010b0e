//! Has a type read samples of its schema at start-up, to find where `schemars` and serde disagree.
//!
//! Where the schema can be corrected, it is. Otherwise the type is refused. A type's own parser may refuse any
//! sample, so only serde's complaints about types and names count. No handler runs.

mod frame;
mod object;

use serde_json::{Map, Value, json};

use self::frame::Frame;
use super::FLATTENED;
use super::sample::{Sampler, is_none, target_of, types};
use crate::json::{Cause, Read, ReadError, Trial};
use crate::text::shorten;

/// One correction can uncover the next, as each struct names only the first field that it misses.
const MAX_ROUNDS: usize = 64;

#[derive(Default)]
pub(super) struct Findings {
    /// The first sample that the type refuses, with the fix.
    pub(super) problem: Option<String>,
    /// Whole samples that each hold a later variant of an untagged enum.
    pub(super) of_untagged_variants: Vec<String>,
}

#[cold]
pub(super) fn reconcile(document: &mut Value, read: Read<'_>) -> Findings {
    let mut round = 0;
    loop {
        let (edits, visited, findings) = Default::default();
        let mut probe = Probe {
            sampler: Sampler::new(document, false),
            read,
            edits,
            visited,
            findings,
            has_corrected: false,
        };
        probe.visit("", document, &Frame::default(), None);
        let Probe { edits, findings, has_corrected, .. } = probe;
        for (place, keyword, value) in edits {
            match document.pointer_mut(&place) {
                Some(Value::Object(keywords)) => drop(keywords.insert(keyword.to_owned(), value)),
                Some(any) => *any = json!({keyword: value}),
                None => {}
            }
        }
        round += 1;
        if !has_corrected || round == MAX_ROUNDS {
            return findings;
        }
    }
}

/// What the other parts of the same object contribute, for the schema of a variant or of a flattened enum.
#[derive(Clone, Default)]
struct Outer {
    members: Map<String, Value>,
    takes_other_names: bool,
}

struct Probe<'p> {
    sampler: Sampler<'p>,
    read: Read<'p>,
    /// Each sets a keyword of the schema at a JSON Pointer.
    edits: Vec<(String, &'static str, Value)>,
    has_corrected: bool,
    /// The targets of references.
    visited: Vec<String>,
    findings: Findings,
}

impl Probe<'_> {
    fn trial(&self, frame: &Frame, value: &Value) -> Trial {
        frame.with(value, &|whole, _| Trial::of(whole, self.read))
    }

    fn correct(&mut self, place: &str, keyword: &'static str, value: Value) {
        self.has_corrected = true;
        self.edits.push((place.to_owned(), keyword, value));
    }

    /// Gives a sample, and a frame that knows whether that has a guess.
    fn sampled<T>(
        &self,
        frame: &Frame,
        sample: impl FnOnce(&Sampler<'_>) -> Option<T>,
    ) -> Option<(T, Frame)> {
        self.sampler.has_guessed.set(frame.has_guess);
        let sample = sample(&self.sampler)?;
        Some((sample, frame.clone().with_guess(self.sampler.has_guessed.get())))
    }

    #[cold]
    fn visit(&mut self, place: &str, schema: &Value, frame: &Frame, outer: Option<&Outer>) {
        let is_object = outer.is_some() || types(schema).any(|name| name == "object");
        if is_object {
            self.visit_object(place, schema, frame, outer);
        }
        if outer.is_none() {
            self.check_types(place, schema, frame);
            self.visit_items(place, schema, frame);
        }
        let takes_other_names =
            outer.is_some_and(|outer| outer.takes_other_names) || takes_other_names(schema);
        let visit_form = |this: &mut Self, place: &str, form: &Value, except: &Value| {
            let Some((mut members, frame)) = this.sampled(frame, |sampler| {
                sampler.members(schema, except).or((!is_object).then(Map::new))
            }) else {
                return;
            };
            members.extend(outer.into_iter().flat_map(|outer| outer.members.clone()));
            this.visit(
                place,
                form,
                &frame,
                Some(&Outer { members, takes_other_names }).filter(|_| is_object),
            );
        };
        for keyword in ["allOf", "oneOf", "anyOf"] {
            for (index, form) in schema[keyword].as_array().into_iter().flatten().enumerate() {
                if !is_none(form) && *form != json!({"type": "null"}) {
                    let except = if keyword == "allOf" { form } else { &schema[keyword] };
                    visit_form(self, &format!("{place}/{keyword}/{index}"), form, except);
                    if keyword == "anyOf" && index > 0 {
                        self.keep_variant(form, frame, is_object.then_some((schema, outer)));
                    }
                }
            }
        }
        if let Some(target) = target_of(schema).filter(|target| !self.visited.contains(target))
            && let Some(definition) = self.sampler.root.pointer(&target).filter(|_| !is_object)
        {
            self.visited.push(target.clone());
            self.visit(&target, definition, frame, None);
        }
    }

    /// `flattened_into` is the object that the enum is a part of.
    fn keep_variant(
        &mut self,
        form: &Value,
        frame: &Frame,
        flattened_into: Option<(&Value, Option<&Outer>)>,
    ) {
        for sampler in [false, true].map(|is_full| Sampler::new(self.sampler.root, is_full)) {
            let value = match flattened_into {
                None => sampler.value(form),
                Some((object, outer)) => self
                    .sampler
                    .members(object, &object["anyOf"])
                    .zip(sampler.members(form, &Value::Null))
                    .map(|(mut members, own)| {
                        members.extend(own);
                        members
                            .extend(outer.map(|outer| outer.members.clone()).unwrap_or_default());
                        members.into()
                    }),
            };
            self.findings.of_untagged_variants.extend(value.map(|value| frame.around(&value)));
        }
    }

    /// A type that reads only some of the JSON types of its schema, as `deserialize_with` may, loses the others.
    #[cold]
    fn check_types(&mut self, place: &str, schema: &Value, frame: &Frame) {
        let (keyword, forms): (_, Vec<Value>) = match schema["anyOf"].as_array() {
            Some(forms) if forms.last() == Some(&json!({"type": "null"})) => {
                ("anyOf", forms.clone())
            }
            _ => ("type", types(schema).map(Value::from).collect()),
        };
        let sample = |form: &Value| {
            self.sampled(frame, |sampler| match form.as_str() {
                None => sampler.value(form),
                Some("null") => Some(Value::Null),
                Some(_) if schema.get("const").or(schema.get("enum")).is_some() => {
                    sampler.value(schema)
                }
                Some(name) => sampler.of_type(schema, name),
            })
        };
        let tried = forms.iter().filter_map(|form| {
            let (value, frame) = sample(form)?;
            Some((form, self.trial(&frame, &value), value, frame))
        });
        let (refused, taken): (Vec<_>, Vec<_>) = tried.partition(|(_, trial, value, frame)| {
            let refuses_null =
                |error: &ReadError| error.to_string().starts_with("invalid type: unit value");
            // An untagged enum and a flattened `Option` drop the error.
            let has_dropped = !trial.is_ok || schema.get(FLATTENED).is_some();
            let has_failed = trial.failure().is_some_and(|error| error.cause() == Cause::WrongType);
            !frame.has_guess
                && (has_failed
                    || (value.is_null() && has_dropped && trial.errors.iter().any(refuses_null)))
        });
        if !refused.is_empty() && taken.iter().any(|(.., value, _)| !value.is_null()) {
            let kept = forms.iter().filter(|form| refused.iter().all(|(other, ..)| other != form));
            return self.correct(place, keyword, kept.cloned().collect());
        }
        for (_, trial, value, frame) in refused.iter().chain(&taken) {
            self.judge(trial, value, frame);
        }
    }

    fn judge(&mut self, trial: &Trial, value: &Value, frame: &Frame) {
        let too_wide =
            trial.errors.iter().find(|error| error.to_string().ends_with("128 is not supported"));
        let (error, fix) = match (too_wide, trial.failure().map(|error| (error, error.cause()))) {
            (Some(error), _) => (
                error,
                "serde cannot read a 128-bit integer within `flatten` or a tagged or untagged enum; use a narrower type",
            ),
            _ if frame.has_guess => return,
            (_, Some((error, Cause::WrongType))) => (
                error,
                "give a field that has `deserialize_with` the type that it reads, with `#[schemars(with = \"..\")]`; \
                 give an enum with `tag` a `content` too, if a variant holds no struct",
            ),
            (_, Some((error, _))) if error.to_string().starts_with("unknown field") => (
                error,
                "remove `deny_unknown_fields`, which serde cannot combine with `flatten`; unknown names are refused without it",
            ),
            (_, Some((error, Cause::Missing(_) | Cause::Repeated))) => {
                (error, "rename one of two fields or tags that have that name")
            }
            _ => return,
        };
        let sample = frame.around(value);
        self.findings.problem.get_or_insert_with(|| {
            format!("the type refuses {}, which fits: {error}; {fix}", shorten(&sample, 200))
        });
    }

    fn visit_items(&mut self, place: &str, schema: &Value, frame: &Frame) {
        if !types(schema).any(|name| name == "array") {
            return;
        }
        let Some((Value::Array(items), frame)) =
            self.sampled(frame, |sampler| sampler.of_type(schema, "array"))
        else {
            return;
        };
        match schema["prefixItems"].as_array() {
            Some(all) => all.iter().enumerate().for_each(|(index, item)| {
                self.visit(
                    &format!("{place}/prefixItems/{index}"),
                    item,
                    &frame.enter_item(index, &items),
                    None,
                );
            }),
            None => self.visit(
                &format!("{place}/items"),
                &schema["items"],
                &frame.enter_item(0, &items),
                None,
            ),
        }
    }
}

fn takes_other_names(schema: &Value) -> bool {
    ["additionalProperties", "unevaluatedProperties", "patternProperties"]
        .iter()
        .any(|keyword| schema.get(keyword).is_some())
}
