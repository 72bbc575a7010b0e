use std::time::Duration;

use serde::de::DeserializeOwned;

use super::definition::Guard;
use super::{Completion, Definition, Kind, ResourceOutput, common_methods};
use crate::error::ToolError;
use crate::handler::CallContext;
use crate::json::to_text;
use crate::protocol::{Cache, CacheScope, ResourceLink};
use crate::uri::UriTemplate;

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
        definition.kind = Kind::Resource;
        definition.options.template = Some(UriTemplate::parse(&uri));
        definition.options.uri = uri;
        Self(definition)
    }

    /// What it holds.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.0.options.description = Some(description.into());
        self
    }

    /// Its media type.
    pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.0.options.mime_type = Some(mime_type.into());
        self
    }

    /// How long, and by whom, its contents may be reused. By default not at all.
    pub fn cache(mut self, ttl: Duration, scope: CacheScope) -> Self {
        self.0.options.cache = Cache { ttl, scope };
        self
    }

    /// Lets its variables hold `..` or an absolute path. By default such a URI is refused, so that a
    /// handler can join a variable to a folder.
    pub fn allow_paths(mut self) -> Self {
        self.0.options.allow_paths = true;
        self
    }

    /// Puts a template's concrete resources into `resources/list`. It runs for each page.
    pub fn list(
        mut self,
        list: impl Fn(&CallContext) -> Result<Vec<ResourceLink>, ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.0.options.lister = Some(Box::new(move |ctx, media_type| {
            let serialize = |mut link: ResourceLink| {
                link.mime_type = link.mime_type.or_else(|| media_type.map(str::to_owned));
                let json = to_text(&link);
                (link.uri, json)
            };
            Ok(list(ctx)?.into_iter().map(serialize).collect())
        }));
        self
    }

    /// Decides who may subscribe to one of its URIs, by the variables, as the handler gets them.
    ///
    /// On an error, the URI is left out of the subscription. Without this, a server with
    /// callers reads the URI for the subscriber, and leaves it out if that fails.
    pub fn subscribe<A: DeserializeOwned>(
        mut self,
        allow: impl Fn(A, &CallContext) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        let guard: Guard = Box::new(move |variables, ctx| allow(variables.read()?, ctx));
        self.0.options.subscription_guard = Some(guard);
        self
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
        self.0.options.completers.push((variable.into(), Box::new(suggest)));
        self
    }
}
