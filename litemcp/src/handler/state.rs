//! The values that handlers borrow, found by their type.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use super::CallContext;
use super::per_call::Maker;
use crate::error::ToolError;

#[derive(Default)]
pub(crate) struct States {
    /// Each value is an `Arc<T>`, since `Any` cannot be cast to an unsized `T`.
    values: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
    makers: Vec<(TypeId, Maker)>,
}

impl States {
    pub(crate) fn insert<T: Send + Sync + 'static>(&mut self, value: T) {
        self.values.push((TypeId::of::<T>(), Box::new(Arc::new(value))));
    }

    pub(crate) fn insert_maker<T: 'static>(
        &mut self,
        make: impl Fn(&CallContext) -> Result<T, ToolError> + Send + Sync + 'static,
    ) {
        self.makers.push((TypeId::of::<T>(), Maker::new(make)));
    }

    pub(crate) fn insert_transaction<T: 'static>(
        &mut self,
        begin: impl Fn(&CallContext) -> Result<T, ToolError> + Send + Sync + 'static,
        commit: impl Fn(T) -> Result<(), ToolError> + Send + Sync + 'static,
    ) {
        self.makers.push((TypeId::of::<T>(), Maker::new(begin).committed_by(commit)));
    }

    #[cfg(feature = "elicitation")]
    pub(crate) fn has_transactions(&self) -> bool {
        self.makers.iter().any(|(_, maker)| maker.is_transaction())
    }

    pub(crate) fn types_per_call(&self) -> impl Iterator<Item = TypeId> {
        self.makers.iter().map(|&(id, _)| id)
    }

    pub(super) fn maker(&self, id: TypeId) -> Option<&Maker> {
        self.makers.iter().find(|(own, _)| *own == id).map(|(_, make)| make)
    }

    pub(crate) fn has_makers(&self) -> bool {
        !self.makers.is_empty()
    }

    /// Finds a `T`, or an `Arc<T>` that the program shares with the server.
    pub(crate) fn get<T: ?Sized + 'static>(&self) -> Option<&T> {
        self.exactly::<T>().or_else(|| self.exactly::<Arc<T>>().map(|shared| &**shared))
    }

    fn exactly<T: ?Sized + 'static>(&self) -> Option<&T> {
        let (_, value) = self.values.iter().rev().find(|(id, _)| *id == TypeId::of::<T>())?;
        value.downcast_ref::<Arc<T>>().map(|value| &**value)
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = TypeId> {
        self.values.iter().map(|&(id, _)| id).chain(self.types_per_call())
    }
}

/// A type that a handler borrows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    pub(crate) type_name: &'static str,
    pub(crate) met_by: [TypeId; 2],
    /// Whether it is borrowed as `&self`.
    pub(crate) is_receiver: bool,
    pub(crate) is_mutable: bool,
}

impl Need {
    #[cfg_attr(not(feature = "macros"), expect(dead_code))]
    pub(crate) fn of<T: ?Sized + 'static>() -> Self {
        let met_by = [TypeId::of::<T>(), TypeId::of::<Arc<T>>()];
        Self { type_name: type_name::<T>(), met_by, is_receiver: false, is_mutable: false }
    }
}
