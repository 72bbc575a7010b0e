//! What the attributes expand to. None of it is public API; both crates are released as one.

mod callbacks;
mod parameters;
mod returns;
mod sole;

use std::any::TypeId;
use std::panic::Location;
use std::sync::Arc;

pub use callbacks::CallbackReturn;
pub use inventory::submit;
pub use parameters::{HandlerArgument, Parameters, borrow, borrow_mut, state};
pub use returns::*;
pub use schemars;
pub use serde;

pub use crate::handler::{OfPrompt, OfResource, OfTool};

use crate::error::ToolError;
use crate::handler::{Arguments, CallContext, Definition, Kind, Need, Output, Tool};
use crate::kinds::{Prompt, Resource};
use crate::schema::Schema;

pub use self::sole::{Parameter, Sole};

/// The fallbacks that tell types apart. They are imported by a glob, and so without their names.
pub mod classify {
    pub use super::parameters::{NotOptional as _, NotPlainData as _, NotScalar as _};
    pub use super::returns::{NotContent as _, NotResult as _};
}

inventory::collect!(Annotated);

#[derive(Debug)]
pub struct Annotated {
    pub define: fn() -> Definition,
    /// The type of the function item, which is unique to it.
    pub function: fn() -> TypeId,
    pub place: &'static Location<'static>,
    pub module: &'static str,
    pub package: &'static Package,
}

/// What `Cargo.toml` says. A field that it lacks is empty.
#[derive(Debug)]
pub struct Package {
    pub name: &'static str,
    pub version: &'static str,
    pub description: &'static str,
    pub homepage: &'static str,
}

impl Annotated {
    /// In no particular order.
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>()
    }

    pub(crate) fn definition(&self) -> Definition {
        Definition { defined_at: self.place, ..(self.define)() }
    }
}

pub fn type_of<F: 'static>(_: &F) -> TypeId {
    TypeId::of::<F>()
}

/// Outside Cargo, a crate has no package.
pub const fn or_empty(text: Option<&'static str>) -> &'static str {
    match text {
        Some(text) => text,
        None => "",
    }
}

/// A function with its signature, before it is given its kind and options.
#[derive(Debug)]
#[must_use]
pub struct Function(Definition);

impl Function {
    pub fn new(
        name: &str,
        description: &str,
        call: impl Fn(Arguments<'_>, &Arc<CallContext>) -> Result<Output, ToolError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::of_boxed(name, description, Box::new(call))
    }

    /// Like each method without a type parameter here, it keeps its code out of the user's crate.
    #[inline(never)]
    fn of_boxed(name: &str, description: &str, call: crate::handler::Handler) -> Self {
        Self::described(Definition::new(Kind::Tool, name.to_owned(), call), description)
    }

    #[cfg(feature = "tokio")]
    pub fn new_async(
        name: &str,
        description: &str,
        call: impl AsyncFn(Arguments<'_>, &Arc<CallContext>) -> Result<Output, ToolError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::described(crate::extensions::futures::async_tool(name.to_owned(), call), description)
    }

    fn described(mut definition: Definition, description: &str) -> Self {
        definition.options.signature.ignores_context = true;
        let description = description.trim();
        definition.options.description = (!description.is_empty()).then(|| description.to_owned());
        Self(definition)
    }

    /// Says that the description is a doc comment.
    pub fn in_rustdoc(mut self) -> Self {
        self.0.options.description.iter_mut().for_each(crate::text::rustdoc::render);
        self
    }

    pub fn takes<T: 'static>(
        self,
        parameters: Parameters<T>,
        names: &'static [&'static str],
    ) -> Self {
        self.takes_untyped(parameters.untyped, names)
    }

    #[inline(never)]
    fn takes_untyped(
        mut self,
        parameters: parameters::Untyped,
        names: &'static [&'static str],
    ) -> Self {
        let whole = parameters.sole.map(Schema::derived).filter(Schema::is_struct);
        self.0.options.signature.read = Some(parameters.probe);
        self.0.options.signature.whole = whole.as_ref().and(names.first().copied());
        self.0.options.input = Some(whole.unwrap_or_else(|| Schema::derived(parameters.schema)));
        self
    }

    pub fn borrows<T: ?Sized + 'static>(mut self) -> Self {
        let signature = &mut self.0.options.signature;
        signature.ignores_context &= TypeId::of::<T>() != TypeId::of::<CallContext>();
        signature.needs.push(Need::of::<T>());
        self
    }

    pub fn borrows_mut<T: ?Sized + 'static>(mut self) -> Self {
        self.0.options.signature.needs.push(Need { is_mutable: true, ..Need::of::<T>() });
        self
    }

    pub fn borrows_self<T: ?Sized + 'static>(mut self) -> Self {
        self.0.options.signature.needs.push(Need { is_receiver: true, ..Need::of::<T>() });
        self
    }

    pub fn returns<R, T, E>(mut self, conversion: &Conversion<R, T, E>) -> Self {
        (conversion.describe)(&mut self.0);
        self
    }

    pub fn tool(self) -> Tool {
        Tool(self.0)
    }

    pub fn prompt(self) -> Prompt {
        Prompt::of(self.0)
    }

    pub fn resource(self, uri: &str) -> Resource {
        Resource::at(uri.to_owned(), self.0)
    }
}
