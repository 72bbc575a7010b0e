//! One server's use of its store: its keys, the format of its records, and failures as its errors.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::signals::Signals;
use crate::error::ToolError;
use crate::protocol::percent_encode;
use crate::threads::catch;

/// Each record and each signal is this, and then JSON.
const VERSION: &[u8] = b"v1.";
pub(crate) const MAX_RECORD_BYTES: usize = 4 << 20;

type OnOutage = Box<dyn Fn(&ToolError) + Send + Sync>;

pub(crate) struct Storage {
    store: Box<dyn Store>,
    /// `litemcp:NAME:`, which starts each key and is the channel of the signals.
    pub(super) prefix: String,
    /// Whether the last use of the store has failed.
    is_down: AtomicBool,
    pub(super) signals: Signals,
    /// Is told when an outage begins, which may be while no call needs the store.
    pub(crate) on_outage: OnceLock<OnOutage>,
}

impl Storage {
    /// For a store that no other server has.
    pub(crate) fn private(store: Box<dyn Store>, server: &str) -> Arc<Self> {
        let prefix = format!("litemcp:{}:", percent_encode(server));
        Arc::new(Self {
            store,
            prefix,
            is_down: false.into(),
            signals: Signals::default(),
            on_outage: OnceLock::new(),
        })
    }

    pub(crate) fn shared(store: Box<dyn Store>, server: &str) -> Arc<Self> {
        let storage = Self::private(store, server);
        storage.join_replicas();
        storage
    }

    /// What can do without the store leaves it alone while this holds. It is tried in the background.
    pub(crate) fn is_down(&self) -> bool {
        self.is_down.load(Relaxed)
    }

    pub(crate) fn key(&self, kind: &str, name: &str) -> String {
        [&self.prefix, kind, ":", name].concat()
    }

    pub(crate) fn read(&self, key: &str) -> Result<Option<(Vec<u8>, Duration)>, ToolError> {
        self.attempt(|store| store.read(key))
    }

    #[cfg(feature = "elicitation")]
    pub(crate) fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> Result<bool, ToolError> {
        self.attempt(|store| store.swap(key, old, new, lifetime))
    }

    pub(crate) fn count(&self, key: &str, window: Duration) -> Result<(u64, Duration), ToolError> {
        self.attempt(|store| store.count(key, window))
    }

    /// The error is `rate_limited` if the store is full, and otherwise `upstream`.
    pub(super) fn attempt<T>(
        &self,
        step: impl FnOnce(&dyn Store) -> io::Result<T>,
    ) -> Result<T, ToolError> {
        let result =
            catch(|| step(&*self.store)).unwrap_or_else(|panic| Err(io::Error::other(panic)));
        let is_down = result.as_ref().is_err_and(|why| why.kind() != io::ErrorKind::StorageFull);
        if is_down != self.is_down() {
            self.is_down.store(is_down, Relaxed);
        }
        result.map_err(|cause| {
            let error = if is_down {
                ToolError::upstream("the server cannot reach its store")
            } else {
                ToolError::rate_limited("the server's store is full")
            };
            error.with_source(cause)
        })
    }

    pub(super) fn store(&self) -> &dyn Store {
        &*self.store
    }
}

/// `None` if it is too large for a record.
pub(crate) fn encode(record: &impl Serialize) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(512);
    bytes.extend_from_slice(VERSION);
    serde_json::to_writer(&mut bytes, record).ok()?;
    (bytes.len() <= MAX_RECORD_BYTES).then_some(bytes)
}

/// Trying again may lead to a replica of the later release, so that error is retryable.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ToolError> {
    let Some(json) = bytes.strip_prefix(VERSION) else {
        let message = "the record in the store has the format of a later release of the server";
        return Err(ToolError::upstream(message));
    };
    // An answer that is nested as deeply as a message may be lies deeper still in its record.
    let mut reader = serde_json::Deserializer::from_slice(json);
    reader.disable_recursion_limit();
    T::deserialize(&mut reader)
        .map_err(|why| ToolError::internal("the record in the store is damaged").with_source(why))
}
