//! Copies a value with changes that its schema calls for. The copy is validated afresh.
//!
//! It is written as text: a tree of many small objects would take a hundred times the memory.

use std::cell::Cell;

use super::Walk;
use crate::json::{Document, Entries, Json, JsonWriter, MAX_DEPTH, Shape};
use crate::schema::rules::{ObjectRules, RuleId};
use crate::schema::validator::{ROOT, Validator};
use crate::schema::{Admission, Repair, Types};

#[derive(Clone, Copy)]
pub(in crate::schema) enum Rewrite<'a> {
    /// Drop the names that a host has added. As far as the repair goes, also read JSON text as the
    /// value that it holds, put a lone value into a list, and drop a blank for an optional property.
    Mend,
    /// Give absent properties their defaults, but for those of these subschemas.
    FillDefaults { except: &'a [RuleId] },
    /// Drop the properties that are `null`, or that spell out a default which serde fills in.
    DropDefaults,
}

impl Rewrite<'_> {
    pub(in crate::schema) fn apply(
        self,
        validator: &Validator,
        admission: Admission<'_>,
        json: Json<'_>,
    ) -> Option<Document<'static>> {
        let (mut walk, mut out) = (Walk::new(validator), JsonWriter::default());
        walk.deadline = admission.deadline;
        let reserved = Cell::new(Some(0));
        let mut rewriter = Rewriter {
            rewrite: self,
            admission,
            reserved: &reserved,
            walk,
            depth_left: MAX_DEPTH,
            is_at_root: true,
            filling: Vec::new(),
        };
        rewriter.copy(&[ROOT], json, &mut out);
        // The document is parsed from the text, and then takes a copy of it.
        let bytes = out.as_bytes().len() + Document::bytes_to_parse(out.as_bytes());
        (rewriter.may_go_on(&out) && (admission.reserve)(bytes)).then_some(())?;
        Document::parse(&out.into_text(), MAX_DEPTH).ok()?.into_owned()
    }
}

struct Rewriter<'v> {
    rewrite: Rewrite<'v>,
    admission: Admission<'v>,
    /// The memory that has been granted for the text so far. `None` once time or memory has run out.
    reserved: &'v Cell<Option<usize>>,
    walk: Walk<'v>,
    depth_left: usize,
    /// Whether no array or object has been entered yet.
    is_at_root: bool,
    /// The defaults that are being filled in. A recursive schema would repeat them for ever.
    filling: Vec<RuleId>,
}

impl<'v> Rewriter<'v> {
    /// Reserves what the text has grown by, and looks at the clock.
    fn may_go_on(&self, out: &JsonWriter) -> bool {
        let more = self.reserved.get().map(|reserved| out.capacity().saturating_sub(reserved));
        let is_granted = more.is_some_and(|more| more == 0 || (self.admission.reserve)(more));
        let may_go_on = is_granted && self.walk.undecided.is_none() && !self.walk.is_overdue();
        self.reserved.set(may_go_on.then_some(out.capacity()));
        may_go_on
    }

    fn is_valid(&mut self, rules: &[RuleId], json: Json<'_>) -> bool {
        rules.iter().all(|&id| self.walk.passes(id, json))
    }

    fn copy(&mut self, rules: &[RuleId], json: Json<'_>, out: &mut JsonWriter) {
        if !self.may_go_on(out) {
            return;
        }
        let is_kept = match self.rewrite {
            Rewrite::Mend if self.admission.repair == Repair::Never => !self.is_at_root,
            Rewrite::Mend => self.is_valid(rules, json),
            Rewrite::FillDefaults { .. } | Rewrite::DropDefaults => false,
        };
        if is_kept || rules.is_empty() || self.depth_left == 0 {
            out.value(&json);
            return;
        }
        self.depth_left -= 1;
        if let Some(item) = self.item_of_wanted_list(rules, json) {
            out.array(|out| self.copy(&[item], json, out));
            self.depth_left += 1;
            return;
        }
        match json.shape() {
            Shape::String(text) if self.repair() != Repair::Never => {
                match self.parse(rules, text) {
                    Some(inner) => self.copy_other(rules, &inner, None, out),
                    None => drop(out.value(text)),
                }
            }
            Shape::Array(items) => {
                self.is_at_root = false;
                let applied = self.walk.applied(rules, json);
                let arrays: Vec<_> =
                    applied.iter().filter_map(|&id| self.walk.rules(id).array.as_deref()).collect();
                out.array(|out| {
                    for (index, item) in items.enumerate() {
                        let rules: Vec<_> =
                            arrays.iter().filter_map(|a| a.rule_at(index)).collect();
                        self.copy(&rules, item, out);
                    }
                });
            }
            Shape::Object(entries) => {
                out.object(|out| self.copy_members(rules, json, entries, out));
            }
            _ => drop(out.value(&json)),
        }
        self.depth_left += 1;
    }

    fn copy_members(
        &mut self,
        rules: &[RuleId],
        json: Json<'_>,
        entries: Entries<'_>,
        out: &mut JsonWriter,
    ) {
        let applied = self.walk.applied(rules, json);
        let objects: Vec<&'v ObjectRules> =
            applied.iter().filter_map(|&id| self.walk.rules(id).object.as_deref()).collect();
        let is_root = std::mem::take(&mut self.is_at_root);
        for (name, value) in entries {
            if is_root && self.is_added_by_host(&objects, name, value) {
                continue;
            }
            let rules: Vec<_> = objects.iter().flat_map(|object| object.rules_for(name)).collect();
            let mut mentions = objects.iter().filter_map(|object| object.property(name)).peekable();
            let optional = mentions.peek().is_some() && mentions.all(|property| !property.required);
            let is_dropped = match self.rewrite {
                Rewrite::DropDefaults => self.is_implied(&rules, value),
                _ => self.is_blank(&rules, value) && !self.is_valid(&rules, value),
            };
            if !(optional && is_dropped) {
                self.copy(&rules, value, out.escaped_key(name));
            }
        }
        if let Rewrite::FillDefaults { except } = self.rewrite {
            let mut filled = Vec::new();
            for (name, id) in objects.into_iter().flat_map(ObjectRules::declared) {
                let is_wanted = !except.contains(&id) && !self.filling.contains(&id);
                if let Some(default) = self.walk.validator.default_of(id).filter(|_| is_wanted)
                    && json.get(name).is_none()
                    && !filled.contains(&name)
                    && let Ok(default) = Document::from_value(default)
                {
                    filled.push(name);
                    self.copy_other(&[id], &default, Some(id), out.escaped_key(name));
                }
            }
        }
    }

    fn is_implied(&self, rules: &[RuleId], json: Json<'_>) -> bool {
        let mut implied = rules.iter().filter_map(|&id| self.walk.rules(id).implied.as_deref());
        let is_equal = |own: Document<'_>| own.root().canonical() == json.canonical();
        match implied.next() {
            Some(default) => Document::from_value(default).is_ok_and(is_equal),
            None => matches!(json.shape(), Shape::Null),
        }
    }

    /// The subschema for `json`, if that is one value where only a list will do.
    fn item_of_wanted_list(&self, rules: &[RuleId], json: Json<'_>) -> Option<RuleId> {
        let admitted =
            rules.iter().fold(Types::ANY, |types, &id| types & self.walk.rules(id).admits);
        // Text that starts like a list was meant as one, even if it cannot be parsed.
        let is_item = json
            .as_str()
            .map(str::trim)
            .is_none_or(|text| !matches!(text, "" | "null") && !text.starts_with('['));
        let takes_only_a_list =
            admitted.overlaps(Types::ARRAY) && admitted | Types::NULL == Types::ARRAY | Types::NULL;
        let is_lone = !Types::of(&json.shape()).overlaps(Types::ARRAY | Types::NULL);
        if !(self.repair() == Repair::Lenient && takes_only_a_list && is_lone && is_item) {
            return None;
        }
        let forms = self.walk.validator.with_branches(rules);
        let mut lists = forms.iter().filter_map(|&id| self.walk.rules(id).array.as_deref());
        let list = lists.next().filter(|list| list.prefix.is_empty() && lists.next().is_none())?;
        list.items
    }

    fn repair(&self) -> Repair {
        if let Rewrite::Mend = self.rewrite { self.admission.repair } else { Repair::Never }
    }

    /// Whether this member is one of the ignored names, and the schema neither names nor allows it.
    fn is_added_by_host(&mut self, objects: &[&ObjectRules], name: &str, value: Json<'_>) -> bool {
        let is_named = |object: &&ObjectRules| {
            object.property(name).is_some()
                || object.patterns.iter().any(|(pattern, _)| pattern.is_match(name) != Some(false))
        };
        matches!(self.rewrite, Rewrite::Mend)
            && self.admission.ignored.iter().any(|one| one == name)
            && !objects.iter().any(is_named)
            && objects.iter().any(|object| {
                !self.is_valid(object.additional.or(object.unevaluated).as_slice(), value)
                    || !self.is_valid(object.names.as_slice(), value.key())
            })
    }

    /// Whether this is a way to say "nothing", to a property with these rules.
    fn is_blank(&self, rules: &[RuleId], json: Json<'_>) -> bool {
        let admitted =
            rules.iter().fold(Types::ANY, |types, &id| types & self.walk.rules(id).admits);
        let is_one_of = |text: &str, words: &[&str]| {
            words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
        };
        match (self.repair(), json.shape()) {
            (Repair::Never, _) => false,
            (_, Shape::Null) | (Repair::FromStrings, Shape::String("")) => true,
            // It is read as the value `null`, which may differ from leaving it out.
            (Repair::Lenient, Shape::String("null"))
                if admitted.overlaps(Types::NULL) && !admitted.overlaps(Types::STRING) =>
            {
                false
            }
            // `none` may be the one name in a list, and to drop it could widen the call to everything.
            (Repair::Lenient, Shape::String(text))
                if self
                    .item_of_wanted_list(rules, json)
                    .is_some_and(|item| self.walk.rules(item).admits.overlaps(Types::STRING)) =>
            {
                is_one_of(text, &["null", "undefined"])
            }
            (Repair::Lenient, Shape::String(text)) if !admitted.overlaps(Types::STRING) => {
                is_one_of(text, &["", "null", "none", "nil", "undefined", "n/a"])
            }
            // For an enum or a date, any word but these may be a wrong value that was meant.
            (Repair::Lenient, Shape::String(text)) => {
                self.walk.has_fixed_form(rules) && is_one_of(text, &["", "null", "undefined"])
            }
            (Repair::Lenient, Shape::Array(items)) => {
                items.len() == 0 && !admitted.overlaps(Types::ARRAY | Types::STRING)
            }
            (Repair::Lenient, Shape::Object(entries)) => {
                entries.len() == 0 && !admitted.overlaps(Types::OBJECT | Types::STRING)
            }
            _ => false,
        }
    }

    /// The value that `text` holds, if the schema has a use for its type.
    fn parse<'t>(&self, rules: &[RuleId], text: &'t str) -> Option<Document<'t>> {
        let mut booleans = ["true", "false"].into_iter();
        let text = booleans.find(|word| word.eq_ignore_ascii_case(text.trim())).unwrap_or(text);
        // A short one is freed at once, and is not worth counting.
        (text.len() < 1024 || (self.admission.reserve)(Document::bytes_to_parse(text.as_bytes())))
            .then_some(())?;
        let document = Document::parse(text, self.depth_left).ok()?;
        let json = document.root();
        let found = Types::of(&json.shape());
        let wanted = rules.iter().all(|&id| self.walk.rules(id).admits.overlaps(found));
        let usable = wanted && !found.overlaps(Types::STRING) && json.duplicates().next().is_none();
        usable.then_some(document)
    }

    /// Copies another document, to which the remembered verdicts do not apply.
    fn copy_other(
        &self,
        rules: &[RuleId],
        document: &Document<'_>,
        filling: Option<RuleId>,
        out: &mut JsonWriter,
    ) {
        let filling = self.filling.iter().copied().chain(filling).collect();
        let mut walk = Walk::new(self.walk.validator);
        walk.deadline = self.walk.deadline;
        Self { walk, filling, ..*self }.copy(rules, document.root(), out);
    }
}
