//! Turns a document into [`Rules`], or says which of its keywords cannot be enforced.

pub(super) mod dialect;
mod keywords;
mod values;

use std::collections::HashMap;

use serde_json::Value;

use self::dialect::{Dialect, Site};
use super::Types;
use super::fast_path::FastPath;
use super::rules::{RuleId, Rules};

pub(crate) struct Compiled {
    pub(super) rules: Vec<Rules>,
    /// The JSON Pointer of each subschema.
    pub(super) places: Vec<String>,
}

#[cold]
pub(super) fn compile<'d>(
    root: &'d Value,
    dialect: &mut dyn Dialect<'d>,
) -> Result<Compiled, Vec<String>> {
    let mut compiler = Compiler {
        root,
        dialect,
        sites: Vec::new(),
        ids: HashMap::new(),
        current: Site::default(),
        referenced: Vec::new(),
        problems: Vec::new(),
    };
    compiler.id_of(String::new());

    // Reading one subschema adds those within it to `sites`.
    let mut rules = Vec::new();
    while let Some(site) = compiler.sites.get(rules.len()).cloned() {
        compiler.current = site;
        rules.push(compiler.read());
    }
    for &id in &compiler.referenced {
        rules[id].referenced = true;
    }

    let Compiler { sites, mut problems, .. } = compiler;
    let places: Vec<_> = sites.into_iter().map(|site| site.place).collect();
    let mut progress = vec![Progress::New; rules.len()];
    if let Err(id) = (0..rules.len()).try_for_each(|id| settle(id, &mut rules, &mut progress)) {
        problems.push(format!("`$ref` leads back to #{} without reading any input", places[id]));
    }
    if problems.is_empty() { Ok(Compiled { rules, places }) } else { Err(problems) }
}

struct Compiler<'c, 'd> {
    root: &'d Value,
    dialect: &'c mut dyn Dialect<'d>,
    /// The subschemas that have been met. The index of each is its id.
    sites: Vec<Site>,
    ids: HashMap<Site, RuleId>,
    /// The one that is being read.
    current: Site,
    referenced: Vec<RuleId>,
    problems: Vec<String>,
}

impl Compiler<'_, '_> {
    fn id_of(&mut self, place: String) -> RuleId {
        let site = self.dialect.enter(place, self.current.scope);
        *self.ids.entry(site).or_insert_with_key(|site| {
            self.sites.push(site.clone());
            self.sites.len() - 1
        })
    }

    fn read(&mut self) -> Rules {
        let (mut rules, place) = (Rules::default(), self.current.place.clone());
        match super::traverse::at(self.root, &place) {
            Some(Value::Bool(true)) => {}
            Some(Value::Bool(false)) => rules.types = Types::NONE,
            Some(Value::Object(written)) => {
                for keyword in self.dialect.keywords(&place, written) {
                    if let Err(why) = self.read_keyword(&mut rules, &keyword) {
                        self.problems.push(format!("`{}` at #{place} {why}", keyword.written));
                    }
                }
            }
            _ => self.problems.push(format!("#{place} must be a schema: an object or a boolean")),
        }
        rules
    }

    fn resolve(&mut self, keyword: &str, reference: &str) -> Result<RuleId, String> {
        let id = self.id_of(self.dialect.resolve(keyword, reference, &self.current)?);
        self.referenced.push(id);
        Ok(id)
    }
}

#[derive(Clone, Copy)]
enum Progress {
    New,
    Open,
    Done,
}

/// Works out `admits` and `fast_path`, depth first. The error is a subschema that applies itself to
/// the same value again, which would never end.
fn settle(id: RuleId, rules: &mut [Rules], progress: &mut [Progress]) -> Result<(), RuleId> {
    match progress[id] {
        Progress::Done => return Ok(()),
        Progress::Open => return Err(id),
        Progress::New => progress[id] = Progress::Open,
    }
    let inner: Vec<_> = rules[id].in_place.iter().flat_map(|inner| inner.subschemas()).collect();
    inner.into_iter().try_for_each(|inner| settle(inner, rules, progress))?;

    let own = &rules[id];
    let mut admits = own.choices.iter().fold(own.types, |types, choices| types & choices.types);
    if let Some(in_place) = &own.in_place {
        admits = in_place.all_of.iter().fold(admits, |types, &id| types & rules[id].admits);
        for branches in in_place.unions() {
            admits = admits & branches.iter().fold(Types::NONE, |any, &id| any | rules[id].admits);
        }
    }
    rules[id].fast_path = FastPath::of(own, rules);
    rules[id].admits = admits;
    progress[id] = Progress::Done;
    Ok(())
}
