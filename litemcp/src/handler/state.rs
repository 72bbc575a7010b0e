//! What all calls of one server share: above all the values that handlers borrow, found by their type.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use super::drain::Drain;
use crate::threads::TypeMap;
use crate::threads::tokio::Runtime;

#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) states: States,
    pub(crate) runtime: Runtime,
    /// The size that a result should keep to, if it can be cut.
    pub(crate) page_bytes: usize,
    /// The number of entries in a page of a list.
    pub(crate) page_size: usize,
    /// Whether it serves only the user who has started the process.
    pub(crate) is_local: bool,
    pub(crate) secret_variables: Vec<String>,
    pub(crate) drain: Drain,
}

/// Each value is an `Arc<T>`, since `Any` cannot be cast to an unsized `T`.
#[derive(Default)]
pub(crate) struct States(TypeMap);

impl States {
    pub(crate) fn insert<T: Send + Sync + 'static>(&mut self, value: T) {
        self.0.set(Arc::new(value));
    }

    /// Finds a `T`, or an `Arc<T>` that the program shares with the server.
    pub(crate) fn get<T: ?Sized + 'static>(&self) -> Option<&T> {
        let shared = || self.0.get::<Arc<Arc<T>>>().map(|shared| &**shared);
        self.0.get::<Arc<T>>().or_else(shared).map(|value| &**value)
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
