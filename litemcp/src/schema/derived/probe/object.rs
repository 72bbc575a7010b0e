//! Probes which members an object needs, and which it takes.

use serde_json::{Map, Value, json};

use super::frame::Frame;
use super::{Outer, Probe, takes_other_names};
use crate::json::{Cause, Json, ORDER, Trial, pointer_to};
use crate::schema::derived::{FILLED, FLATTENED};
use crate::schema::reading::lack_beside;
use crate::schema::traverse;

/// An object that is being probed.
struct Object<'o> {
    place: &'o str,
    schema: &'o Value,
    frame: &'o Frame,
    /// The members that it must have.
    least: &'o Map<String, Value>,
    optional: &'o [(&'o String, &'o Value)],
}

impl Object<'_> {
    fn with(&self, name: &str, value: Value) -> Value {
        let mut members = self.least.clone();
        members.insert(name.to_owned(), value);
        members.into()
    }

    fn place_of(&self, name: &str) -> String {
        pointer_to(&format!("{}/properties", self.place), name)
    }
}

impl Probe<'_> {
    #[cold]
    pub(super) fn visit_object(
        &mut self,
        place: &str,
        schema: &Value,
        frame: &Frame,
        outer: Option<&Outer>,
    ) {
        let Some((mut least, frame)) =
            self.sampled(frame, |sampler| sampler.members(schema, &Value::Null))
        else {
            return;
        };
        least.extend(outer.into_iter().flat_map(|outer| outer.members.clone()));
        let (required, properties) = (traverse::required(schema), schema["properties"].as_object());
        let optional: Vec<_> = properties
            .into_iter()
            .flatten()
            .filter(|(name, _)| !required.contains(&&***name))
            .collect();
        let object = Object { place, schema, frame: &frame, least: &least, optional: &optional };
        let is_variant = outer.is_some()
            || properties.into_iter().flatten().any(|(_, tag)| tag.get("const").is_some());
        if !optional.is_empty() || is_variant {
            let trial = self.trial(&frame, &least.clone().into());
            if self.correct_omission(&object, &trial) {
                return;
            }
            self.judge(&trial, &least.clone().into(), &frame);
            if !self.note_order(&object) {
                self.find_flattened_options(&object, &trial);
            }
            if trial.is_ok
                && is_variant
                && outer.is_none_or(|outer| !outer.takes_other_names)
                && !takes_other_names(schema)
            {
                self.open_if_any_value(&object);
            }
        }
        for (name, property) in properties.into_iter().flatten() {
            let place = pointer_to(&format!("{place}/properties"), name);
            self.visit(&place, property, &frame.enter_member(name, &least), None);
        }
        // Nothing tells which keys a map takes.
        let entry = frame.enter_member("0", &least).with_guess(true);
        for keyword in ["additionalProperties", "unevaluatedProperties"]
            .into_iter()
            .filter(|one| schema[one].is_object())
        {
            self.visit(&format!("{place}/{keyword}"), &schema[keyword], &entry, None);
        }
        for (pattern, value) in schema["patternProperties"].as_object().into_iter().flatten() {
            self.visit(
                &pointer_to(&format!("{place}/patternProperties"), pattern),
                value,
                &entry,
                None,
            );
        }
    }

    /// With `deserialize_with` and no `default`, serde misses even an `Option`. Says whether it has found such a field.
    fn correct_omission(&mut self, object: &Object<'_>, trial: &Trial) -> bool {
        let misses = |trial: &Trial, name: &str| {
            trial
                .errors
                .iter()
                .filter(|error| matches!(error.cause(), Cause::Missing(own) if own == name))
                .count()
        };
        let candidates =
            object.optional.iter().filter(|(name, _)| !trial.is_ok && misses(trial, name) > 0);
        for (name, property) in candidates {
            let has_helped = |value: Option<Value>| {
                let other = self.trial(object.frame, &object.with(name, value?));
                let wrong_types = |trial: &Trial| {
                    trial.errors.iter().filter(|error| error.cause() == Cause::WrongType).count()
                };
                let is_refused = wrong_types(&other) > wrong_types(trial) && !other.is_ok;
                (misses(&other, name) < misses(trial, name) && !is_refused).then_some(other.is_ok)
            };
            let (with_null, with_value) =
                (has_helped(Some(Value::Null)), has_helped(self.sampler.value(property)));
            // If nothing helps, a sibling has missed a field of that name. If only a value does, it is required.
            if with_null.is_some() && with_null >= with_value {
                self.correct(&object.place_of(name), FILLED, true.into());
            } else if with_value.is_some() {
                let required = traverse::required(object.schema).into_iter().chain([name.as_str()]);
                self.correct(object.place, "required", required.collect());
            } else {
                continue;
            }
            return true;
        }
        false
    }

    /// Serde names the fields of a plain struct, but not beside a flattened field or in a variant. Says whether it has.
    fn note_order(&mut self, object: &Object<'_>) -> bool {
        let is_own = |fields: &&[&str]| {
            object.optional.iter().all(|(name, _)| fields.contains(&name.as_str()))
        };
        let fields = self.trial(object.frame, &json!({})).fields.filter(is_own);
        self.edits.extend(fields.map(|fields| (object.place.to_owned(), ORDER, json!(fields))));
        fields.is_some()
    }

    /// `schemars` makes all fields of a flattened `Option` optional. This finds them, and those that each one needs.
    fn find_flattened_options(&mut self, object: &Object<'_>, least: &Trial) {
        let (mut needs, mut has_option, mut is_nested) = (Map::new(), false, false);
        for &(name, property) in object.optional {
            let Some(value) = self.sampler.value(property) else { continue };
            let (mut sample, mut needed) = (object.with(name, value), Vec::new());
            let member = |whole: Json<'_>, own| whole.at(own).get(name).map(Json::position);
            let repeated = object.frame.with(&sample, &|whole, own| {
                Trial::of(whole.with_repeats(member(whole, own).as_slice()).root(), self.read)
            });
            // A field of the struct itself would fail the read. Where the samples do, each call has to be checked.
            if (!least.is_ok || repeated.is_ok)
                && property.is_object()
                && property.get(FLATTENED).is_none()
            {
                self.correct(&object.place_of(name), FLATTENED, true.into());
            }
            has_option |= least.is_ok
                && repeated.is_ok
                && repeated.errors.iter().any(|error| error.cause() == Cause::Repeated);
            while repeated.is_ok
                && let Some(lack) = object
                    .frame
                    .with(&sample, &|whole, own| lack_beside(whole, member(whole, own)?, self.read))
            {
                let field = match lack {
                    Cause::Missing(other) if !needed.contains(&other) => {
                        object.schema["properties"].get(other).map(|own| (other, own))
                    }
                    _ => None,
                };
                is_nested |= field.is_none();
                let Some((other, value)) =
                    field.and_then(|(other, own)| Some((other, self.sampler.value(own)?)))
                else {
                    break;
                };
                needed.push(other);
                sample[other] = value;
            }
            needs.extend((!needed.is_empty()).then(|| (name.clone(), needed.into())));
        }
        // If an `Option` drops the error of a map's entry too, the map is within it.
        if is_nested
            || (has_option
                && takes_other_names(object.schema)
                && !self.fails_with_unknown_member(object, true))
        {
            self.findings.problem.get_or_insert_with(|| {
                let place = object.place;
                format!("a flattened `Option` at #{place} holds a struct that flattens an enum or a map, so serde could drop it unnoticed; make that `Option` a named member")
            });
        }
        self.edits.extend(
            (!needs.is_empty())
                .then(|| (object.place.to_owned(), "dependentRequired", needs.into())),
        );
    }

    /// The member is a map. If its key is a number, not even a `Value` can hold it.
    fn fails_with_unknown_member(&self, object: &Object<'_>, has_number_key: bool) -> bool {
        object.frame.with(&object.with("", json!({"0": 0})), &|whole, own| {
            let entry =
                whole.at(own).get("").and_then(|map| map.get("0")).filter(|_| has_number_key);
            !Trial::of(
                whole.with_integer_keys(entry.map(Json::position).as_slice()).root(),
                self.read,
            )
            .is_ok
        })
    }

    /// A variant that holds a `Value` has the same schema as one that holds nothing. But only a `Value` looks at an unknown member.
    fn open_if_any_value(&mut self, object: &Object<'_>) {
        let fails = |has_number_key| self.fails_with_unknown_member(object, has_number_key);
        let has_forms =
            ["allOf", "anyOf", "oneOf"].iter().any(|keyword| object.schema.get(keyword).is_some());
        if !has_forms && fails(true) && !fails(false) {
            self.correct(object.place, "additionalProperties", true.into());
        }
    }
}
