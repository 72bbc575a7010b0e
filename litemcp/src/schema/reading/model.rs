//! Knows where serde reads a valid value in another way than its derived schema does.
//!
//! Serde enforces no constraint, ignores unknown names, takes aliases, and picks the first untagged
//! variant that parses. For `flatten` and enums it reads a copy, in which it rounds numbers and cannot
//! parse keys.

use serde_json::Value;

use super::Risks;
use crate::json::{Items, Json, Shape};
use crate::schema::derived::{FILLED, FLATTENED};
use crate::schema::rules::{Float, ObjectRules, RuleId, Rules};
use crate::schema::traverse::{self, take};
use crate::schema::validator::{Origin, ROOT, Validator};
use crate::schema::walk::Walk;
use crate::schema::{Style, Types};

/// Keeps the `format` of a float, which is not published.
pub(in crate::schema) const FLOAT: &str = "x-litemcp-float";
/// What `schemars` demands of the keys of a map with integer keys.
const INTEGER_KEYS: [&str; 2] = [r"^\d+$", r"^-?\d+$"];
const CONSTRAINTS: [&str; 13] = [
    "contains",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maxLength",
    "maxProperties",
    "maximum",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "not",
    "pattern",
    "uniqueItems",
];

#[derive(Debug)]
pub(in crate::schema) struct SerdeModel {
    /// The schema without its constraints.
    loose: Validator,
    /// For each subschema, the same one in `loose`.
    twins: Vec<Option<RuleId>>,
    /// Whether a variant that fails may have tried the variants of another enum.
    has_nested_enums: bool,
    /// The subschemas of the properties that may belong to a flattened `Option`.
    flattened: Vec<RuleId>,
}

/// Leaves of one subschema what serde is sure to enforce.
pub(in crate::schema) fn drop_constraints(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    let is_tuple = keywords.contains_key("prefixItems");
    traverse::retain(keywords, &mut |keyword, _| match &**keyword {
        "minItems" | "maxItems" => is_tuple,
        other => !CONSTRAINTS.contains(&other),
    });
    // An attribute can put these two on any string.
    if let Some("email" | "uri") = keywords.get("format").and_then(Value::as_str) {
        take(keywords, "format");
    }
}

/// The validator of a derived input schema, and its document.
pub(in crate::schema) fn validator(
    style: Style,
    document_in: &dyn Fn(Style) -> Result<Value, Vec<String>>,
) -> Result<(Validator, Value), Vec<String>> {
    let document = document_in(style)?;
    let mut validator = Validator::new(&document, Origin::Derived)?;
    let mut flattened = Vec::new();
    for (id, (rules, place)) in validator.rules.iter_mut().zip(&validator.places).enumerate() {
        let schema = traverse::at(&document, place).unwrap_or(&Value::Null);
        let is_marked = |mark| schema.get(mark).is_some();
        flattened.extend(is_marked(FLATTENED).then_some(id));
        rules.implied = rules.default.take();
        rules.default = is_marked(FILLED).then(Box::default);
        rules.float = match schema[FLOAT].as_str() {
            Some("float") => Some(Float::Single),
            other => other.map(|_| Float::Double),
        };
        if rules.admits & Types::NUMBER == Types::NUMBER {
            rules.fast_path.limit_to_floats();
        }
    }
    validator.has_defaults = validator.rules.iter().any(|rules| rules.default.is_some());
    if !style.closed || !flattened.is_empty() || has_risks(&validator) {
        let loose = document_in(Style { as_serde_reads: true, closed: false, ..style })?;
        let loose = Validator::new(&loose, Origin::Derived)?;
        validator.serde_model = Some(Box::new(SerdeModel::new(&validator, loose, flattened)));
    }
    Ok((validator, document))
}

/// The subschemas that may stand for an untagged enum. An `Option` has only one form beside `null`.
fn untagged_enums(validator: &Validator) -> impl Iterator<Item = RuleId> {
    (0..validator.rules.len()).filter(|&id| {
        let forms = variants(validator, id).iter();
        forms.filter(|&&form| validator.rules[form].admits != Types::NULL).count() > 1
    })
}

fn variants(validator: &Validator, id: RuleId) -> &[RuleId] {
    validator.rules[id].in_place.as_ref().map_or(&[], |in_place| &in_place.any_of)
}

/// Most schemas are closed structs, lists and plain maps, which serde reads as they are written.
fn has_risks(validator: &Validator) -> bool {
    let is_closed = |rest: RuleId| validator.rules[rest].admits == Types::NONE;
    let is_risky = |object: &ObjectRules| {
        !object.patterns.is_empty()
            || !object
                .additional
                .is_some_and(|rest| is_closed(rest) || object.properties.is_empty())
    };
    let is_any_object = |rules: &Rules| rules.types == Types::OBJECT && rules.object.is_none();
    validator.objects().any(is_risky)
        || validator.rules.iter().any(is_any_object)
        || untagged_enums(validator).next().is_some()
}

impl SerdeModel {
    fn new(validator: &Validator, loose: Validator, flattened: Vec<RuleId>) -> Self {
        let twin = |place| loose.places.iter().position(|other| other == place);
        let enums: Vec<_> = untagged_enums(validator).map(|id| &validator.places[id]).collect();
        let holds_another = |outer: &&String| {
            enums.iter().any(|inner| inner.starts_with(&format!("{outer}/anyOf/")))
        };
        let has_nested_enums =
            validator.rules.iter().any(|rules| rules.referenced) || enums.iter().any(holds_another);
        Self {
            twins: validator.places.iter().map(twin).collect(),
            loose,
            has_nested_enums,
            flattened,
        }
    }

    pub(in crate::schema) fn risks(&self, validator: &Validator, root: Json<'_>) -> Risks {
        let mut search = Search {
            model: self,
            validator,
            strict: Walk::new(validator),
            loose: Walk::new(&self.loose),
            found: Risks { failures: (!self.has_nested_enums).then_some(0), ..Risks::default() },
        };
        search.visit(&[ROOT], root);
        search.found
    }
}

struct Search<'s> {
    model: &'s SerdeModel,
    validator: &'s Validator,
    strict: Walk<'s>,
    loose: Walk<'s>,
    found: Risks,
}

impl Search<'_> {
    fn visit(&mut self, roots: &[RuleId], json: Json<'_>) {
        if roots.is_empty() {
            return;
        }
        let (validator, applied) = (self.validator, self.strict.applied(roots, json));
        for &id in &applied {
            self.check_variants(variants(validator, id), json);
        }
        let rules = || applied.iter().map(|&id| &validator.rules[id]);
        match json.shape() {
            Shape::Array(items) => {
                for (index, item) in items.enumerate() {
                    let own = rules().filter_map(|rules| rules.array.as_ref()?.rule_at(index));
                    self.visit(&own.collect::<Vec<_>>(), item);
                }
            }
            Shape::Object(entries) => {
                let objects = || rules().filter_map(|rules| rules.object.as_deref());
                let forms = validator.with_branches(&applied);
                let named = || forms.iter().filter_map(|&id| validator.rules[id].object.as_ref());
                // A plain map and a `Value` have no fields.
                let has_fields = objects().any(|object| !object.properties.is_empty())
                    || objects().all(|object| object.additional.is_none())
                        && rules().any(|rules| rules.types == Types::OBJECT);
                let has_integer_keys = objects()
                    .flat_map(|object| &object.patterns)
                    .any(|(pattern, _)| INTEGER_KEYS.contains(&&*pattern.source));
                for (name, value) in entries {
                    if !named().any(|object| object.property(name).is_some()) {
                        self.found.unnamed.extend(has_fields.then_some(value.position()));
                        self.found
                            .integer_keys
                            .extend(has_integer_keys.then_some(value.position()));
                    }
                    for property in objects().filter_map(|object| object.property(name)) {
                        if let Some(id) =
                            property.rule.filter(|id| self.model.flattened.contains(id))
                        {
                            self.note_flattened((id, property.required), value);
                        }
                    }
                    let own = objects().flat_map(|object| object.rules_for(name));
                    self.visit(&own.collect::<Vec<_>>(), value);
                }
            }
            _ => {}
        }
    }

    fn note_flattened(&mut self, property: (RuleId, bool), value: Json<'_>) {
        match self.found.flattened.iter_mut().find(|(other, _)| *other == property) {
            Some((_, members)) => members.push(value.position()),
            None => self.found.flattened.push((property, vec![value.position()])),
        }
    }

    fn check_variants(&mut self, variants: &[RuleId], json: Json<'_>) {
        // The last form of a flattened `Option` stands for `None`, and is no variant.
        let variants = match variants {
            [variants @ .., none] if self.validator.rules[*none].is_only_a_negation() => variants,
            _ => variants,
        };
        if variants.len() < 2 || (variants.len() == 2 && json.is_null()) {
            return;
        }
        // Of those that fit, the first that loses the fewest members is the one that was meant.
        let mut meant = (0, None);
        for (index, &id) in variants.iter().enumerate() {
            let kept =
                self.strict.properties(id).filter(|own| json.get(&own.name).is_some()).count();
            if Some(kept) > meant.1 && self.strict.passes(id, json) {
                meant = (index, Some(kept));
            }
        }
        self.found.failures = self.found.failures.map(|failures| failures + meant.0);
        if self.found.contested.is_none()
            && variants[..meant.0].iter().any(|&earlier| self.may_parse(earlier, json))
        {
            self.found.contested = Some(json.position());
        }
    }

    fn may_parse(&mut self, id: RuleId, json: Json<'_>) -> bool {
        self.model.twins[id].is_none_or(|twin| match json.shape() {
            Shape::Array(items) if self.may_fill_struct(twin, items) => true,
            _ => self.loose.passes(twin, json),
        })
    }

    /// Serde also reads a struct from a list of its fields.
    fn may_fill_struct(&mut self, twin: RuleId, mut items: Items<'_>) -> bool {
        let fields: Vec<_> = self.loose.properties(twin).collect();
        let least = fields.iter().filter(|field| field.required).count().max(1);
        (least..=fields.len()).contains(&items.len())
            && items.all(|item| {
                fields.iter().any(|field| field.rule.is_none_or(|id| self.loose.passes(id, item)))
            })
    }
}
