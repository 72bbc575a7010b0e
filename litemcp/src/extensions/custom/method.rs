use std::any::TypeId;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Extension;
use crate::error::ToolError;
use crate::handler::{CallContext, Definition, Kind, Output};
use crate::protocol::METHODS;
use crate::schemars::from_schemars;

/// A JSON-RPC method of an [`Extension`].
///
/// It is served as a tool is: with authentication, the rate limit, `visible`, `authorize`, middleware, transactions, the
/// time limit and the observers. It cannot ask questions. An error becomes a JSON-RPC error.
///
/// ```
/// use litemcp::server::Method;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Text {
///     text: String,
/// }
///
/// #[derive(serde::Serialize)]
/// struct Count {
///     words: usize,
/// }
///
/// let count = Method::new("words/count", |Text { text }, _ctx| {
///     Ok(Count { words: text.split_whitespace().count() })
/// })
/// .read_only(true);
/// ```
#[derive(Debug)]
#[must_use]
pub struct Method(Definition);

impl Extension {
    /// Adds a method.
    pub fn method(self, method: Method) -> Self {
        self.register(method.0)
    }
}

impl Method {
    /// The request's `params` must fit the schema of `P`, which is `()` if there are none.
    ///
    /// The fields of `R` are those of the result, apart from `_meta` and `resultType`, which the server writes.
    /// A value that is no object goes under `result`.
    #[track_caller]
    pub fn new<P: DeserializeOwned + JsonSchema + 'static, R: Serialize>(
        name: impl Into<String>,
        handler: impl Fn(P, &CallContext) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        Self::taking::<P>(Definition::new(
            Kind::Method,
            name.into(),
            Box::new(move |params, ctx| {
                Output::of_data(&handler(params.read()?, ctx)?, Vec::new())
            }),
        ))
    }

    /// The same with an `async` closure.
    #[cfg(feature = "tokio")]
    #[track_caller]
    pub fn new_async<P: DeserializeOwned + JsonSchema + 'static, R: Serialize>(
        name: impl Into<String>,
        handler: impl AsyncFn(P, &CallContext) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let tool = crate::extensions::futures::async_tool(name.into(), async move |params, ctx| {
            Output::of_data(&handler(params.read()?, ctx).await?, Vec::new())
        });
        Self::taking::<P>(Definition {
            kind: Kind::Method,
            defined_at: std::panic::Location::caller(),
            ..tool
        })
    }

    fn taking<P: DeserializeOwned + JsonSchema + 'static>(mut definition: Definition) -> Self {
        let (name, options) = (definition.name.as_str(), &mut definition.options);
        if METHODS.contains(&name) || name.starts_with("notifications/") || name.starts_with("rpc.")
        {
            options.mistake = Some(format!(
                "the method `{name}` belongs to the protocol; give yours another name"
            ));
        }
        let has_none = TypeId::of::<P>() == TypeId::of::<()>();
        options.input =
            Some(if has_none { from_schemars::<NoParameters>() } else { from_schemars::<P>() });
        options.signature.read =
            Some(|params| crate::handler::Arguments::parse::<P>(params).map(drop));
        Self(definition)
    }

    /// Says whether it changes nothing, so that a failed call is safe to repeat.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.0.options.hints.read_only = Some(read_only);
        self
    }

    /// Refuses callers who lack any of these scopes.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.0.options.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// A time limit in place of the server's [`tool_timeout`](crate::ServerBuilder::tool_timeout).
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.0.options.timeout = Some(limit);
        self
    }

    /// Ignores parameters that its type does not have, such as those of a later version of the extension.
    pub fn allow_unknown_arguments(mut self) -> Self {
        self.0.options.allow_unknown_arguments = true;
        self
    }

    /// For a method that only describes resources, as `resources/list` does.
    ///
    /// Its result gets the server's [cache hints](crate::ServerBuilder::list_cache) for lists. `visible`, `authorize` and
    /// middleware do not see the method, so its handler must show only what [is listed](CallContext::is_listed).
    pub fn lists_resources(mut self) -> Self {
        self.0.options.is_list = true;
        self.read_only(true)
    }
}

/// An object with no members.
struct NoParameters;

impl JsonSchema for NoParameters {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "NoParameters".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "object", "properties": {}})
    }
}
