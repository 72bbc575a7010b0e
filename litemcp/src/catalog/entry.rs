//! A definition that has been checked and compiled.

use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::time::Duration;

use super::environment::{Environment, Visibility};
use super::input::Input;
use super::listing;
use crate::access::{Caller, Item};
use crate::error::ToolError;
use crate::handler::{Definition, Kind};
use crate::json::pointer_to;
use crate::protocol::{CacheScope, Hints, tool_name};
use crate::schema::{OutputSchema, Style};
use crate::uri::{Key, Uri, UriTemplate};

pub(crate) struct Entry {
    pub(crate) definition: Definition,
    pub(crate) input: Input,
    pub(crate) output: Option<OutputSchema>,
    /// How it appears in its list, as JSON.
    pub(crate) listing: String,
    /// A copy of its definition's key, which a search reaches with one cache miss less.
    pub(super) key: String,
    /// What a resource is found by when its URI is written in another way.
    pub(super) loose_uri: Key,
    pub(crate) timeout: Option<Duration>,
    /// The template without its names; empty for a tool or a prompt.
    pub(super) outline: String,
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
        check_arguments(&definition, &input, &mut problems);
        if !problems.is_empty() {
            return Err(problems);
        }

        let (output, output_schema) = output.unzip();
        let timeout = options.timeout.or(environment.timeout);
        let listing =
            listing::serialize(&definition, &input, &input_schema, output_schema.as_deref());
        let outline = options.template.iter().flatten().map(UriTemplate::outline).collect();
        let loose_uri = Uri::parse(&options.uri).loose_key();
        Ok(Self {
            key: definition.key().to_owned(),
            definition,
            input,
            output,
            listing,
            loose_uri,
            timeout,
            outline,
            load: Load::default(),
            visibility: environment.visibility.clone(),
            is_listed_regardless_of_scopes: environment.lists_regardless_of_scopes,
        })
    }

    /// `None` for a tool, a prompt, and a resource whose URI has no variables.
    pub(crate) fn template(&self) -> Option<&UriTemplate> {
        self.definition
            .options
            .template
            .as_ref()?
            .as_ref()
            .ok()
            .filter(|template| template.variables().next().is_some())
    }

    /// Fails if this value of a template's variable may lead out of a folder.
    pub(crate) fn check_variable(&self, name: &str, value: &str) -> Result<(), ToolError> {
        let guarded = self.template().filter(|_| !self.definition.options.allow_paths);
        guarded.and_then(|template| template.escape_in(name, value)).map_or(Ok(()), |why| {
            let message = format!("{why}, which only a resource with `allow_paths` takes");
            Err(ToolError::invalid_arguments(Vec::new()).with_issue(pointer_to("", name), message))
        })
    }

    /// The length of a resource's URI without its variables.
    pub(super) fn literal_bytes(&self) -> usize {
        let parsed = self.definition.options.template.iter().flatten().next();
        parsed.map_or(0, |template| template.specificity.0)
    }

    /// Where it does not, the server must behave as if it had never been registered.
    pub(crate) fn exists_for(&self, caller: Option<&Caller>) -> bool {
        !self.may_be_hidden()
            || self.definition.options.is_list
            || self.visibility.shows(caller, &self.item())
    }

    pub(crate) fn may_be_hidden(&self) -> bool {
        self.visibility.may_hide()
    }

    /// Whether the caller may be told that it is there.
    pub(crate) fn is_listed_for(&self, caller: Option<&Caller>) -> bool {
        (self.is_listed_regardless_of_scopes || self.is_open_to(caller)) && self.exists_for(caller)
    }

    pub(crate) fn item(&self) -> Item<'_> {
        let Definition { kind, name, options, .. } = &self.definition;
        let uri = (*kind == Kind::Resource).then_some(&*options.uri);
        Item { kind: *kind, name, uri, hints: self.hints() }
    }

    /// Whether the caller has its scopes.
    pub(crate) fn is_open_to(&self, caller: Option<&Caller>) -> bool {
        let granted = |scope: &String| caller.is_some_and(|caller| caller.has_scope(scope));
        self.definition.options.scopes.iter().all(granted)
    }

    pub(crate) fn hints(&self) -> Hints {
        match self.definition.kind {
            Kind::Tool | Kind::Method => self.definition.options.hints,
            Kind::Resource | Kind::Prompt => Hints { read_only: Some(true), ..Hints::default() },
        }
    }
}

fn note<T>(compiled: Result<T, Vec<String>>, side: &str, problems: &mut Vec<String>) -> Option<T> {
    let in_schema = |problem| format!("in its {side} schema, {problem}");
    compiled.map_err(|found| problems.extend(found.into_iter().map(in_schema))).ok()
}

fn check_arguments(
    Definition { kind, options, .. }: &Definition,
    input: &Input,
    problems: &mut Vec<String>,
) {
    match &options.template {
        Some(Err(why)) => problems.push(format!("the URI {why}")),
        Some(Ok(template)) => {
            if options.input.is_some() {
                input.check_strings_can_express("variable", problems);
                input.check_against(template, problems);
            }
            if options.lister.is_some() && template.variables().next().is_none() {
                problems.push(
                    "only a template can `list` resources; a fixed URI lists itself".to_owned(),
                );
            }
        }
        None if *kind == Kind::Prompt => input.check_strings_can_express("argument", problems),
        None => {}
    }
    for (name, _) in &options.completers {
        let is_variable =
            options.template.iter().flatten().any(|template| template.has_variable(name));
        if input.schema.argument(name).is_none() && !is_variable {
            problems.push(format!("it completes `{name}`, which is none of its arguments"));
        }
    }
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
    refuse_if(
        scoped && options.cache.scope == CacheScope::Public,
        "it has scopes, so it must not be publicly cacheable",
    );

    for need in &options.signature.needs {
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
