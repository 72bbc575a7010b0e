use serde::de::DeserializeOwned;

use super::{Definition, Kind, ToolOutput, common_methods};
use crate::error::ToolError;
use crate::handler::CallContext;
use crate::schema::Schema;

/// The full definition of a tool, for a server that is built without attributes.
///
/// ```
/// use litemcp::prelude::*;
///
/// let length = Tool::new("length", "Counts characters", |args: Value, _ctx| {
///     Ok(json!({"length": args["text"].as_str().map_or(0, |text| text.chars().count())}))
/// })
/// .input(zod::object().field("text", zod::string()))
/// .output(zod::object().field("length", zod::integer().min(0)))
/// .read_only(true);
///
/// let server = ServerBuilder::new("text", "1.0.0").register(length).build()?;
/// # Ok::<(), litemcp::error::BuildError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Tool(pub(crate) Definition);

common_methods!(Tool);

impl Tool {
    /// A tool that takes any object until it is given an [`input`](Self::input) schema.
    ///
    /// `A` is the type of the arguments: `()` for none, a `Value` for any, or a struct of your own. A struct needs
    /// its schema too, as in `.input(litemcp::schemars::from_schemars::<Args>())`, or the server does not start.
    #[track_caller]
    pub fn new<A: DeserializeOwned, R: ToolOutput>(
        name: impl Into<String>,
        description: impl Into<String>,
        handler: impl Fn(A, &CallContext) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let mut definition = Definition::of_closure(Kind::Tool, name.into(), handler);
        definition.options.description = Some(description.into());
        Self(definition)
    }

    /// The schema that every result must fit before it is sent.
    ///
    /// It is published with room for the error object, and under `result` if it is no object's.
    pub fn output(mut self, schema: impl Into<Schema>) -> Self {
        self.0.options.output = Some(schema.into());
        self
    }

    /// Says whether it changes nothing.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.0.options.hints.read_only = Some(read_only);
        self
    }

    /// Says whether it may delete or overwrite.
    pub fn destructive(mut self, destructive: bool) -> Self {
        self.0.options.hints.destructive = Some(destructive);
        self
    }

    /// Says whether calling it twice does no more than calling it once.
    pub fn idempotent(mut self, idempotent: bool) -> Self {
        self.0.options.hints.idempotent = Some(idempotent);
        self
    }

    /// Says whether it reaches outside a closed domain, as a web search does.
    pub fn open_world(mut self, open_world: bool) -> Self {
        self.0.options.hints.open_world = Some(open_world);
        self
    }

    /// Leaves a derived input schema open, so that unknown arguments are ignored.
    pub fn allow_unknown_arguments(mut self) -> Self {
        self.0.options.allow_unknown_arguments = true;
        self
    }

    /// Publishes derived schemas without making them portable across hosts.
    pub fn raw_schemas(mut self) -> Self {
        self.0.options.raw_schemas = true;
        self
    }
}
