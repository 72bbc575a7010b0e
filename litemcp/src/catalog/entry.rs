//! A definition that has been checked and compiled.

use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::time::Duration;

use super::environment::{Environment, Visibility};
use super::input::Input;
use super::listing::{self, Listed};
use crate::access::{Caller, Item};
use crate::handler::{Definition, Kind};
use crate::protocol::{Hints, tool_name};
use crate::schema::{OutputSchema, Style};

pub(crate) struct Entry {
    pub(crate) definition: Definition,
    pub(crate) input: Input,
    pub(crate) output: Option<OutputSchema>,
    /// How it appears in its list, as JSON.
    pub(crate) listing: String,
    /// A copy of its definition's key, which a search reaches with one cache miss less.
    pub(super) key: String,
    pub(crate) timeout: Option<Duration>,
    pub(crate) load: Load,
    visibility: Visibility,
    is_listed_regardless_of_scopes: bool,
}

/// What the calls of one entry take at this moment.
#[derive(Default)]
pub(crate) struct Load {
    pub(crate) calls: AtomicUsize,
    /// Those of them that have outlived their deadline.
    pub(crate) abandoned: AtomicIsize,
    /// What they hold of the budget for requests.
    pub(crate) bytes: AtomicUsize,
}

impl Entry {
    /// Fails with every mistake in the definition.
    #[cold]
    pub(super) fn new(
        definition: Definition,
        environment: &Environment,
    ) -> Result<Self, Vec<String>> {
        if let Some(mistake) = definition.options.mistake {
            return Err(vec![mistake]);
        }
        let mut problems = check_options(&definition, environment);
        let options = &definition.options;

        let style = Style { raw: options.raw_schemas, ..Style::default() };
        let output = options
            .output
            .as_ref()
            .and_then(|schema| note(schema.as_output(style), "output", &mut problems));
        let input = note(Input::new(&definition, environment), "input", &mut problems);
        let Some((input, input_schema)) = input else { return Err(problems) };
        for kind in options.hooks.all::<dyn Listed>() {
            problems.append(&mut kind.check(&definition, &input.schema));
        }
        if !problems.is_empty() {
            return Err(problems);
        }

        let (output, output_schema) = output.unzip();
        let timeout = options.timeout.or(environment.timeout);
        let listing =
            listing::serialize(&definition, &input.schema, &input_schema, output_schema.as_deref());
        Ok(Self {
            key: definition.key().to_owned(),
            definition,
            input,
            output,
            listing,
            timeout,
            load: Load::default(),
            visibility: environment.visibility.clone(),
            is_listed_regardless_of_scopes: environment.lists_regardless_of_scopes,
        })
    }

    pub(crate) fn is_template(&self) -> bool {
        self.definition.uri.contains('{')
    }

    /// Where it does not, the server must behave as if it had never been registered.
    pub(crate) fn exists_for(&self, caller: Option<&Caller>) -> bool {
        !self.may_be_hidden()
            || self.definition.options.is_list
            || self.visibility.shows(caller, &self.definition)
    }

    pub(crate) fn may_be_hidden(&self) -> bool {
        self.visibility.may_hide()
    }

    /// Whether the caller may be told that it is there.
    pub(crate) fn is_listed_for(&self, caller: Option<&Caller>) -> bool {
        (self.is_listed_regardless_of_scopes || self.is_open_to(caller)) && self.exists_for(caller)
    }

    pub(crate) fn item(&self) -> Item<'_> {
        self.definition.item()
    }

    /// Whether the caller has its scopes.
    pub(crate) fn is_open_to(&self, caller: Option<&Caller>) -> bool {
        let granted = |scope: &String| caller.is_some_and(|caller| caller.has_scope(scope));
        self.definition.options.scopes.iter().all(granted)
    }

    pub(crate) fn hints(&self) -> Hints {
        self.definition.hints()
    }
}

fn note<T>(compiled: Result<T, Vec<String>>, side: &str, problems: &mut Vec<String>) -> Option<T> {
    let in_schema = |problem| format!("in its {side} schema, {problem}");
    compiled.map_err(|found| problems.extend(found.into_iter().map(in_schema))).ok()
}

fn check_options(definition: &Definition, environment: &Environment) -> Vec<String> {
    let Definition { kind, name, options, .. } = definition;
    let mut problems = Vec::new();
    let mut refuse_if =
        |wrong: bool, problem: &str| problems.extend(wrong.then(|| problem.to_owned()));

    refuse_if(name.is_empty(), "its name is empty");
    refuse_if(
        *kind == Kind::Tool && !name.is_empty() && !tool_name::is_valid(name),
        "MCP allows only up to 128 letters, digits, `_`, `-` and `.` in a tool's name",
    );
    refuse_if(
        options.hints.is_read_only() && options.hints.destructive == Some(true),
        "it cannot be both read-only and destructive",
    );
    refuse_if(
        options.timeout == Some(Duration::ZERO),
        "its timeout is zero, so every call would fail",
    );

    let scoped = !options.scopes.is_empty();
    refuse_if(
        !options.scopes.iter().all(|scope| Caller::is_scope(scope)),
        "a scope must be one word of ASCII without quotes; give several as a list",
    );
    refuse_if(
        scoped && !environment.authenticates,
        "it has scopes, but the server identifies no caller; add `.authenticate(..)` or `.oauth(..)`",
    );

    for need in options.signature.needs.iter().filter(|_| !environment.is_preview) {
        if need.is_mutable && !environment.types_per_call.contains(&need.met_by[0]) {
            problems.push(format!(
                "it borrows `&mut {}`, which only a value of `.transaction(..)` or `.state_per_call(..)` can be; \
                 calls share what `.state(..)` is given, so put that into a `Mutex`",
                need.type_name
            ));
        } else if !need.met_by.iter().any(|id| environment.state_types.contains(id)) {
            let name = need.type_name;
            let value =
                if name.starts_with("dyn ") { format!("Arc<{name}>") } else { name.to_owned() };
            let is_data = name.starts_with("alloc::")
                || name.starts_with("std::path")
                || name.starts_with("serde_json");
            let hint = if is_data { ", or take it without `&` if it is an argument" } else { "" };
            let borrowed = if need.is_receiver { "self".to_owned() } else { name.to_owned() };
            problems.push(format!(
                "it borrows `&{borrowed}`, but the server has no such state; pass a `{value}` to `.state(..)`{hint}"
            ));
        }
    }
    problems
}
