//! What handlers may return.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use self::sealed::{OfPrompt, OfResource, OfTool};
use super::definition::Handler;
use super::{CallContext, Definition, Kind, Output, Payload};
use crate::error::ToolError;
use crate::protocol::{Content, Message, ResourceContents, WithContent, WithMeta};

pub(super) mod sealed {
    /// Stands for a tool.
    #[derive(Debug)]
    pub enum OfTool {}
    /// Stands for a resource.
    #[derive(Debug)]
    pub enum OfResource {}
    /// Stands for a prompt.
    #[derive(Debug)]
    pub enum OfPrompt {}

    pub trait IntoOutput<Of> {
        fn into_output(self) -> Result<super::Output, super::ToolError>;

        /// Tells a definition what follows from the type that its handler returns.
        fn describe(_: &mut super::Definition)
        where
            Self: Sized,
        {
        }
    }
}

/// What the closure of a [`Tool`](super::Tool) can return: JSON, text, nothing, or content blocks.
#[diagnostic::on_unimplemented(
    message = "the closure of a tool cannot return `{Self}`",
    label = "this is neither JSON, text nor content",
    note = "for a type of your own, return `Structured(value)`, which also publishes its schema"
)]
pub trait ToolOutput: sealed::IntoOutput<OfTool> {}

/// Lets a tool return a type of your own that is no data, and that decides whether the call has failed.
///
/// ```
/// use litemcp::prelude::*;
/// use litemcp::server::{IntoToolOutput, Output};
///
/// struct Verdict(bool);
///
/// impl IntoToolOutput for Verdict {
///     fn into_tool_output(self) -> Result<Output, ToolError> {
///         if self.0 { Output::of_tool("passed") } else { Err("failed".into()) }
///     }
/// }
///
/// let check = Tool::new("check", "Checks", |(), _| Ok(Verdict(true)));
/// ```
pub trait IntoToolOutput {
    /// An error counts as one that the handler has returned.
    fn into_tool_output(self) -> Result<Output, ToolError>;
}

#[diagnostic::do_not_recommend]
impl<T: IntoToolOutput> ToolOutput for T {}

#[diagnostic::do_not_recommend]
impl<T: IntoToolOutput> sealed::IntoOutput<OfTool> for T {
    fn into_output(self) -> Result<Output, ToolError> {
        self.into_tool_output()
    }
}

/// What the closure of a [`Resource`](crate::server::Resource) can return: text, bytes, JSON, contents with a media type, or a
/// [`View`](crate::protocol::View).
pub trait ResourceOutput: sealed::IntoOutput<OfResource> {}

/// What a [`Prompt`](crate::server::Prompt) can return: the text of one user message, or messages.
pub trait PromptOutput: sealed::IntoOutput<OfPrompt> {}

impl Output {
    /// What a tool gives by returning `value`.
    pub fn of_tool(value: impl ToolOutput) -> Result<Self, ToolError> {
        value.into_output()
    }

    /// What a resource gives by returning `value`.
    pub fn of_resource(value: impl ResourceOutput) -> Result<Self, ToolError> {
        value.into_output()
    }

    /// What a prompt gives by returning `value`.
    pub fn of_prompt(value: impl PromptOutput) -> Result<Self, ToolError> {
        value.into_output()
    }
}

impl Definition {
    #[track_caller]
    pub(crate) fn of_closure<A: DeserializeOwned, R: sealed::IntoOutput<Of>, Of>(
        kind: Kind,
        name: String,
        closure: impl Fn(A, &CallContext) -> Result<R, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let handler: Handler = Box::new(move |args, ctx| closure(args.read()?, ctx)?.into_output());
        let mut definition = Self::new(kind, name, handler);
        definition.options.signature.read =
            Some(|arguments| super::Arguments::parse::<A>(arguments).map(drop));
        R::describe(&mut definition);
        definition
    }
}

#[diagnostic::do_not_recommend]
impl<T: ToolOutput> ToolOutput for WithMeta<T> {}

impl<T: ToolOutput> sealed::IntoOutput<OfTool> for WithMeta<T> {
    fn into_output(self) -> Result<Output, ToolError> {
        Ok(self.value.into_output()?.with_meta(self.meta))
    }

    fn describe(definition: &mut Definition) {
        T::describe(definition);
    }
}

macro_rules! outputs {
    ($marker:ident for $of:ident { $(|$value:tt: $($type:ty),+| $convert:expr;)* }) => {$($(
        #[diagnostic::do_not_recommend]
        impl $marker for $type {}

        impl sealed::IntoOutput<$of> for $type {
            fn into_output(self) -> Result<Output, ToolError> {
                let $value = self;
                $convert
            }
        }
    )+)*};
}

#[expect(clippy::unnecessary_wraps, reason = "it is the tail of each conversion")]
fn done(payload: Payload) -> Result<Output, ToolError> {
    Ok(Output::new(payload))
}

fn blocks(content: Vec<Content>) -> Payload {
    Payload::Tool { structured: None, content, meta: Map::new() }
}

outputs!(ToolOutput for OfTool {
    |value: Value| Output::of_data(&value, Vec::new());
    |both: WithContent<Value>| Output::of_data(&both.value, both.content);
    |text: String, &str, Cow<'_, str>| done(blocks(vec![Content::text(text)]));
    |(): ()| done(blocks(Vec::new()));
    |block: Content| done(blocks(vec![block]));
    |content: Vec<Content>| done(blocks(content));
});

outputs!(ResourceOutput for OfResource {
    |text: String, &str, Cow<'_, str>| done(Payload::Resource(vec![ResourceContents::text(text)], None));
    |bytes: Vec<u8>, &[u8]| done(Payload::Resource(vec![ResourceContents::bytes(bytes)], None));
    |value: Value| Output::json_resource(&value);
    |contents: ResourceContents| done(Payload::Resource(vec![contents], None));
    |parts: Vec<ResourceContents>| done(Payload::Resource(parts, None));
});

outputs!(PromptOutput for OfPrompt {
    |text: String, &str, Cow<'_, str>| done(Payload::Prompt(vec![Message::user(Content::text(text))]));
    |message: Message| done(Payload::Prompt(vec![message]));
    |messages: Vec<Message>| done(Payload::Prompt(messages));
});
