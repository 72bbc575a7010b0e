//! What all calls of one server share: above all the values that handlers borrow, found by their type.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use super::drain::Drain;
use crate::threads::tokio::Runtime;

#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) states: States,
    pub(crate) runtime: Runtime,
    /// The size that a result should keep to, if it can be cut.
    pub(crate) page_bytes: usize,
    /// The number of entries in a page of a list.
    pub(crate) page_size: usize,
    pub(crate) drain: Drain,
}

#[derive(Default)]
pub(crate) struct States {
    /// Each value is an `Arc<T>`, since `Any` cannot be cast to an unsized `T`.
    values: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
}

impl States {
    pub(crate) fn insert<T: Send + Sync + 'static>(&mut self, value: T) {
        self.values.push((TypeId::of::<T>(), Box::new(Arc::new(value))));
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
        self.values.iter().map(|&(id, _)| id)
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
    pub(crate) fn of<T: ?Sized + 'static>() -> Self {
        let met_by = [TypeId::of::<T>(), TypeId::of::<Arc<T>>()];
        Self { type_name: type_name::<T>(), met_by, is_receiver: false, is_mutable: false }
    }
}
