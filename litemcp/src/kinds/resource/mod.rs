//! Resources and templates.

mod lookup;
mod methods;
mod rules;
mod steps;
mod subscription;

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

pub(crate) use self::lookup::watched;
pub(crate) use self::rules::IsView;
pub(crate) use self::subscription::vet_subscription;
use super::completion::{self, Completers, Completion};
use crate::catalog::{Listed, Lookup, Rules};
use crate::dispatch::Methods;
use crate::dispatch::call::Steps;
use crate::error::ToolError;
use crate::handler::{Arguments, CallContext, Definition, Kind, ResourceOutput, common_methods};
use crate::json::to_text;
use crate::protocol::{Cache, CacheScope, ResourceLink};
use crate::threads::Hooks;

/// It implements the hooks of this kind.
struct Resources;

/// Gives a template's resources as URIs and JSON, with this media type where they have none.
type Lister = Arc<
    dyn Fn(&CallContext, Option<&str>) -> Result<Vec<(String, String)>, ToolError> + Send + Sync,
>;

/// Decides on a subscription, by its arguments.
type Guard = Arc<dyn Fn(Arguments<'_>, &CallContext) -> Result<(), ToolError> + Send + Sync>;

/// The options that only a resource has.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) mime_type: Option<String>,
    allow_paths: bool,
    cache: Cache,
    lister: Option<Lister>,
    guard: Option<Guard>,
}

impl Settings {
    pub(crate) fn of(definition: &Definition) -> &Self {
        definition.options.extensions.get_or_insert_with(Self::default)
    }
}

/// Adds all that a server needs to answer requests for resources.
pub(crate) fn add_hooks(hooks: &mut Hooks) {
    static LOOKUP: &dyn Lookup = &Resources;
    static METHODS: &dyn Methods = &Resources;
    hooks.add(&LOOKUP);
    hooks.add(&METHODS);
    hooks.add(&completion::METHODS);
}

/// The full definition of a resource or template, for a server that is built without attributes.
///
/// A URI with variables is a template: `{name}` matches within one path segment, `{+path}` across
/// segments, and a final `{?a,b}` names query parameters. The handler gets the variables as an
/// object of decoded strings, or parsed to the types of an [`input`](Self::input) schema.
///
/// ```
/// use litemcp::prelude::*;
///
/// let square = Resource::new("math://square/{n}", "square", |variables: Value, _ctx| {
///     Ok(variables["n"].as_i64().map_or(0, |n| n * n).to_string())
/// })
/// .input(zod::object().field("n", zod::integer().min(0).max(1000)));
///
/// let server = ServerBuilder::new("math", "1.0.0").register(square).build()?;
/// # Ok::<(), litemcp::error::BuildError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Resource(pub(crate) Definition);

common_methods!(Resource);

impl Resource {
    /// `A` can be `()` for a fixed URI.
    #[track_caller]
    pub fn new<A: DeserializeOwned, R: ResourceOutput>(
        uri: impl Into<String>,
        name: impl Into<String>,
        handler: impl Fn(A, &CallContext) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        Self::at(uri.into(), Definition::of_closure(Kind::Resource, name.into(), handler))
    }

    pub(crate) fn at(uri: String, mut definition: Definition) -> Self {
        static RULES: &dyn Rules = &Resources;
        static LISTED: &dyn Listed = &Resources;
        static STEPS: &dyn Steps = &Resources;
        definition.options.extensions.set(lookup::Address::new(&uri));
        (definition.kind, definition.uri) = (Kind::Resource, uri);
        let hooks = &mut definition.options.hooks;
        hooks.add(&RULES);
        hooks.add(&LISTED);
        hooks.add(&STEPS);
        add_hooks(hooks);
        Self(definition)
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        self.0.options.extensions.edit(change);
        self
    }

    /// What it holds.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.0.options.description = Some(description.into());
        self
    }

    /// Its media type.
    pub fn mime_type(self, mime_type: impl Into<String>) -> Self {
        self.with(|own| own.mime_type = Some(mime_type.into()))
    }

    /// How long, and by whom, its contents may be reused. By default not at all.
    pub fn cache(self, ttl: Duration, scope: CacheScope) -> Self {
        self.with(|own| own.cache = Cache { ttl, scope })
    }

    /// Hides it wherever [`visible`](crate::ServerBuilder::visible) or [`retain`](crate::ServerBuilder::retain) hides `whole`.
    pub fn part_of(mut self, whole: &Self) -> Self {
        let Definition { name, uri, options, .. } = &whole.0;
        self.0.options.wholes.push((name.clone(), uri.clone()));
        self.0.options.wholes.extend_from_slice(&options.wholes);
        self
    }

    /// Lets its variables hold `..` or an absolute path. By default such a URI is refused, so that a
    /// handler can join a variable to a folder.
    pub fn allow_paths(self) -> Self {
        self.with(|own| own.allow_paths = true)
    }

    /// Puts a template's concrete resources into `resources/list`. It runs for each page.
    pub fn list(
        self,
        list: impl Fn(&CallContext) -> Result<Vec<ResourceLink>, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let lister: Lister = Arc::new(move |ctx, media_type| {
            let serialize = |mut link: ResourceLink| {
                link.mime_type = link.mime_type.or_else(|| media_type.map(str::to_owned));
                let json = to_text(&link);
                (link.uri, json)
            };
            Ok(list(ctx)?.into_iter().map(serialize).collect())
        });
        self.with(|own| own.lister = Some(lister))
    }

    /// Decides who may subscribe to one of its URIs, by the variables, as the handler gets them.
    ///
    /// On an error, the URI is left out of the subscription. Without this, a server with
    /// callers reads the URI for the subscriber, and leaves it out if that fails.
    pub fn subscribe<A: DeserializeOwned>(
        self,
        allow: impl Fn(A, &CallContext) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        let guard: Guard = Arc::new(move |variables, ctx| allow(variables.read()?, ctx));
        self.with(|own| own.guard = Some(guard))
    }

    /// Suggests values for a variable. An enum or a boolean is completed without this.
    pub fn complete(
        mut self,
        variable: impl Into<String>,
        suggest: impl Fn(&Completion, &CallContext) -> Result<Vec<String>, ToolError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        let extensions = &mut self.0.options.extensions;
        extensions.edit(|Completers(all)| all.push((variable.into(), Arc::new(suggest))));
        self
    }
}
