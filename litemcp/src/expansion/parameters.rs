//! Parameters. Only the constructors here have trait bounds, so a wrong type gives one error.

use std::any::{Any, TypeId};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::Probe;
use crate::access::Caller;
use crate::error::ToolError;
use crate::handler::{Arguments, CallContext};
use crate::json::ReadError;
use crate::schema::Generate;

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument",
    label = "this needs both `Deserialize` and `JsonSchema`",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to the type, and let it own its data",
    note = "if it has both, check that its `schemars` is version 1: a `JsonSchema` from 0.8 is another trait",
    note = "to borrow the server's state instead, write the `&` out: `name: &Type`"
)]
pub trait HandlerArgument: DeserializeOwned + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> HandlerArgument for T {}

/// Reads `T`, the struct of a function's by-value parameters.
#[derive(Debug)]
pub struct Parameters<T> {
    parse: fn(Arguments<'_>) -> Result<T, ReadError>,
    pub(super) untyped: Untyped,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Untyped {
    pub(super) probe: fn(Arguments<'_>) -> Result<(), ReadError>,
    pub(super) schema: Generate,
    pub(super) sole: Option<Generate>,
}

impl<T> Parameters<T> {
    pub fn named() -> Self
    where
        T: HandlerArgument,
    {
        let untyped = Untyped {
            probe: |arguments| Arguments::parse_parameters::<T>(arguments).map(drop),
            // Nothing can refer to this struct, so it needs none of the generator's care for recursion.
            schema: T::json_schema,
            sole: None,
        };
        Self { parse: Arguments::parse_parameters, untyped }
    }

    /// `Sole` is the whole arguments object if its schema turns out to be a struct's.
    pub fn sole<Sole: HandlerArgument>() -> Self
    where
        T: HandlerArgument,
    {
        let mut parameters = Self::named();
        parameters.untyped.sole = Some(SchemaGenerator::subschema_for::<Sole>);
        parameters
    }

    pub fn read(self, arguments: Arguments<'_>) -> Result<T, ToolError> {
        arguments.read_with(self.parse)
    }
}

impl<T> Clone for Parameters<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Parameters<T> {}

/// What a `&T` parameter borrows.
#[derive(Debug)]
pub enum Lent<'c, T: ?Sized> {
    Shared(&'c T),
    OfThisCall(Rc<T>),
}

impl<T: ?Sized> Deref for Lent<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Shared(value) => value,
            Self::OfThisCall(value) => value,
        }
    }
}

/// Finds the `&T` of a parameter: the context itself, or what [`state`] finds.
pub fn borrow<T: ?Sized + 'static>(ctx: &Arc<CallContext>) -> Result<Lent<'_, T>, ToolError> {
    match (ctx as &dyn Any).downcast_ref::<Arc<T>>() {
        Some(context) => Ok(Lent::Shared(context)),
        None => state(ctx),
    }
}

/// What a `&mut T` parameter borrows. It goes back to its call when this is dropped.
#[derive(Debug)]
pub struct LentMut<T: ?Sized + 'static>(Rc<T>);

pub fn borrow_mut<T: ?Sized + 'static>(ctx: &CallContext) -> Result<LentMut<T>, ToolError> {
    ctx.lend().map(LentMut).map_err(ToolError::into_refusal)
}

impl<T: ?Sized> LentMut<T> {
    pub fn get(&mut self) -> Result<&mut T, ToolError> {
        Rc::get_mut(&mut self.0).ok_or_else(|| {
            let name = std::any::type_name::<T>();
            let why =
                format!("`&mut {name}` cannot be lent while middleware or another value holds it");
            ToolError::opaque(why).into_refusal()
        })
    }
}

impl<T: ?Sized> Drop for LentMut<T> {
    fn drop(&mut self) {
        CallContext::give_back(Rc::clone(&self.0));
    }
}

/// Finds a state of the server or of the call, or else the caller.
pub fn state<T: ?Sized + 'static>(ctx: &CallContext) -> Result<Lent<'_, T>, ToolError> {
    if let Some(shared) = ctx.shared.as_ref().and_then(|shared| shared.states.get()) {
        return Ok(Lent::Shared(shared));
    }
    if TypeId::of::<T>() != TypeId::of::<Caller>() || ctx.maker(TypeId::of::<T>()).is_some() {
        return ctx.state_per_call().map(Lent::OfThisCall).map_err(ToolError::into_refusal);
    }
    let caller = ctx.caller().map(|caller| Rc::new(caller.clone()));
    let caller = (&caller as &dyn Any).downcast_ref().cloned().flatten();
    caller
        .map(Lent::OfThisCall)
        .ok_or_else(|| ToolError::unauthorized("this needs an authenticated caller").into_refusal())
}

// `Probe::<T>::IS_OPTION` finds the inherent constant if `T` is an `Option`, and else that of the
// trait. Unlike a look at the type's name, this sees through aliases.

pub trait NotOptional {
    const IS_OPTION: bool = false;
}

impl<T> NotOptional for Probe<T> {}

impl<T> Probe<Option<T>> {
    pub const IS_OPTION: bool = true;
}

pub trait NotScalar {
    const IS_SCALAR: bool = false;
}

impl<T> NotScalar for Probe<T> {}

pub trait NotPlainData {
    const IS_PLAIN_DATA: bool = false;
}

impl<T: ?Sized> NotPlainData for Probe<T> {}

macro_rules! scalars {
    ($($scalar:ty)*) => {$(
        impl Probe<$scalar> {
            pub const IS_SCALAR: bool = true;
            pub const IS_PLAIN_DATA: bool = true;
        }

        impl Probe<Option<$scalar>> {
            pub const IS_PLAIN_DATA: bool = true;
        }
    )*};
}

scalars!(String bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

/// A folder is a likely state, so it may be borrowed.
impl Probe<std::path::PathBuf> {
    pub const IS_SCALAR: bool = true;
}
