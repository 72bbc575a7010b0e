//! What a server does with a store that it is given, beside keeping records there.

use std::sync::Arc;

use super::ServerBuilder;
use crate::catalog::Catalog;
use crate::dispatch::Settings;
use crate::http;
use crate::store::{Storage, Store};

/// A closure, so that a server without a store links none of this.
pub(super) type Connect =
    Box<dyn FnOnce(&mut Settings, &mut http::Settings, &Catalog) + Send + Sync>;

/// Replicas.
impl ServerBuilder {
    /// Keeps what outlives a request in this [store](crate::store), and not in the process's memory.
    ///
    /// Servers of one name on one store are replicas: they share durable calls and
    /// [`rate_limit`](Self::rate_limit), and their listeners hear each other's
    /// [`resource_changed`](Catalog::resource_changed). While the store is down, plain calls go on,
    /// each process counts for itself, and what needs a record fails with a retryable `upstream`.
    pub fn store(mut self, store: impl Store) -> Self {
        self.connect = Some(Box::new(|settings, http, catalog| {
            let storage = Storage::shared(Box::new(store), &settings.name);
            if let Some(limit) = &mut settings.rate_limit {
                limit.share(Arc::clone(&storage));
            }
            catalog.share(&storage);
            let probed = Arc::clone(&storage);
            http.pages.checks.push(Box::new(move || probed.check_writes()));
            settings.storage = Some(storage);
        }));
        self
    }

    /// How much this process may keep in the store for one identified caller. Past it, a call that needs a
    /// record gets `rate_limited`. The default is 128 MiB, or what the store still has free if that is less.
    #[cfg(feature = "elicitation")]
    #[track_caller]
    pub fn max_stored_bytes_per_caller(mut self, bytes: usize) -> Self {
        self.dispatch.max_stored_bytes_per_caller =
            self.positive("max_stored_bytes_per_caller", bytes);
        self
    }
}
