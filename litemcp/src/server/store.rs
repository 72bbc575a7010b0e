use super::ServerBuilder;
use crate::extensions::store::{self, Store};

/// # Stores and replicas
impl ServerBuilder {
    /// Keeps what outlives a request in this [store](crate::store), and not in the process's memory.
    ///
    /// Servers of one name on one store are replicas: they share durable calls and
    /// [`rate_limit`](Self::rate_limit), and their listeners hear each other's
    /// [`resource_changed`](super::Catalog::resource_changed). While the store is down, plain calls go on,
    /// each process counts for itself, and what needs a record fails with a retryable `upstream`.
    pub fn store(mut self, store: impl Store) -> Self {
        self.extensions.store =
            Some(Box::new(|dispatcher, http| store::install(dispatcher, http, Box::new(store))));
        self
    }
}
