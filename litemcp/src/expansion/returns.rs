//! Return types, told apart by method resolution: an inherent method is chosen where its bounds
//! hold, and a trait's method of the same name otherwise.

use std::convert::Infallible;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::ToolError;
use crate::handler::{
    Definition, IntoOutput, OfPrompt, OfResource, OfTool, Output, PromptOutput, ResourceOutput,
    ToolOutput,
};
use crate::protocol::{WithContent, WithMeta};
use crate::schemars::from_schemars;

#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T> Probe<T> {
    pub const NEW: Self = Self(PhantomData);
}

/// Sees the return type `R` as a `Result<T, E>`.
#[derive(Debug)]
pub struct Split<R, T, E>(fn(R) -> Result<T, E>);

impl<T, E> Probe<Result<T, E>> {
    pub fn split(self) -> Split<Result<T, E>, T, E> {
        Split(|result| result)
    }
}

pub trait NotResult<T>: Sized {
    fn split(self) -> Split<T, T, Infallible> {
        Split(Ok)
    }
}

impl<T> NotResult<T> for Probe<T> {}

/// A type that the protocol has a form of its own for: text, bytes, content blocks, messages.
#[derive(Debug)]
pub struct AsContent;

/// Any other, which is sent as JSON.
#[derive(Debug)]
pub struct AsData;

impl<R, T: ToolOutput, E> Split<R, T, E> {
    pub fn for_tool(self) -> (Self, AsContent) {
        (self, AsContent)
    }
}

impl<R, T: ResourceOutput, E> Split<R, T, E> {
    pub fn for_resource(self) -> (Self, AsContent) {
        (self, AsContent)
    }
}

impl<R, T, E> Split<R, T, E> {
    pub fn for_prompt(self) -> (Self, AsContent) {
        (self, AsContent)
    }
}

pub trait NotContent: Sized {
    fn for_tool(self) -> (Self, AsData) {
        (self, AsData)
    }

    fn for_resource(self) -> (Self, AsData) {
        (self, AsData)
    }
}

impl<R, T, E> NotContent for Split<R, T, E> {}

pub trait Convert<Of, How> {
    fn convert(self) -> Result<Output, ToolError>;

    fn describe(_: &mut Definition) {}
}

impl<Of, T: IntoOutput<Of>> Convert<Of, AsContent> for T {
    fn convert(self) -> Result<Output, ToolError> {
        self.into_output()
    }

    fn describe(definition: &mut Definition) {
        <T as IntoOutput<Of>>::describe(definition);
    }
}

impl<T: Serialize + JsonSchema> Convert<OfTool, AsData> for T {
    fn convert(self) -> Result<Output, ToolError> {
        Output::of_data(&self, Vec::new())
    }

    fn describe(definition: &mut Definition) {
        definition.options.output = Some(from_schemars::<T>());
    }
}

impl<T: Serialize + JsonSchema> Convert<OfTool, AsData> for WithContent<T> {
    fn convert(self) -> Result<Output, ToolError> {
        Output::of_data(&self.value, self.content)
    }

    fn describe(definition: &mut Definition) {
        definition.options.output = Some(from_schemars::<T>());
    }
}

impl<T: Convert<OfTool, AsData>> Convert<OfTool, AsData> for WithMeta<T> {
    fn convert(self) -> Result<Output, ToolError> {
        Ok(self.value.convert()?.with_meta(self.meta))
    }

    fn describe(definition: &mut Definition) {
        T::describe(definition);
    }
}

impl<T: Serialize> Convert<OfResource, AsData> for T {
    fn convert(self) -> Result<Output, ToolError> {
        Output::json_resource(&self)
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "this needs both `Serialize` and `JsonSchema`",
    note = "add `#[derive(serde::Serialize, schemars::JsonSchema)]` to the type, with `schemars` version 1",
    note = "a tool can also return `String`, `()`, `Value`, `Content` or `Vec<Content>`, or a `Result` of any of these"
)]
pub trait ToolReturn<How>: Convert<OfTool, How> {}

#[diagnostic::do_not_recommend]
impl<How, T: Convert<OfTool, How>> ToolReturn<How> for T {}

#[diagnostic::on_unimplemented(
    message = "a resource cannot return `{Self}`",
    label = "this needs `Serialize`",
    note = "add `#[derive(serde::Serialize)]` to the type",
    note = "a resource can also return `String`, `Vec<u8>` or `ResourceContents`, or a `Result` of any of these"
)]
pub trait ResourceReturn<How>: Convert<OfResource, How> {}

#[diagnostic::do_not_recommend]
impl<How, T: Convert<OfResource, How>> ResourceReturn<How> for T {}

#[diagnostic::on_unimplemented(
    message = "a prompt cannot return `{Self}`",
    label = "this is neither text nor messages",
    note = "return `String`, `Message` or `Vec<Message>`, or a `Result` of one of these"
)]
pub trait PromptReturn<How>: Convert<OfPrompt, How> {}

#[diagnostic::do_not_recommend]
impl<T: PromptOutput> PromptReturn<AsContent> for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` does not convert into `ToolError`",
    label = "the error of this `Result`",
    note = "return `Result<_, ToolError>`, and convert with `.or_internal(\"..\")?` or `.or_upstream(\"..\")?`",
    note = "if the error type is your own crate's, you can instead implement `From` for it",
    note = "for `anyhow::Error`, turn on litemcp's feature `anyhow`"
)]
pub trait HandlerError: Into<ToolError> {}

#[diagnostic::do_not_recommend]
impl<E: Into<ToolError>> HandlerError for E {}

#[derive(Debug)]
pub struct Conversion<R, T, E> {
    split: fn(R) -> Result<T, E>,
    value: fn(T) -> Result<Output, ToolError>,
    error: fn(E) -> ToolError,
    pub(super) describe: fn(&mut Definition),
}

impl<R, T, E> Conversion<R, T, E> {
    pub fn new<Of, How>(split: &Split<R, T, E>) -> Self
    where
        T: Convert<Of, How>,
        E: HandlerError,
    {
        Self {
            split: split.0,
            value: T::convert,
            error: E::into,
            describe: <T as Convert<Of, How>>::describe,
        }
    }

    pub fn apply(&self, returned: R) -> Result<Output, ToolError> {
        (self.split)(returned).map_err(self.error).and_then(self.value)
    }
}
