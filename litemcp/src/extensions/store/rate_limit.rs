//! Has replicas count calls together, in a window of their store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Storage;
use crate::access::{Counter, Identity, RateLimit, network};

struct InStore {
    storage: Arc<Storage>,
    /// It counts while the store is down.
    fallback: Box<dyn Counter>,
}

#[inline]
pub(super) fn count_in(storage: &Arc<Storage>, limit: RateLimit) -> RateLimit {
    let counter = InStore { storage: Arc::clone(storage), fallback: limit.counter };
    RateLimit { counter: Box::new(counter), ..limit }
}

impl Counter for InStore {
    #[inline]
    fn count(&self, limit: &RateLimit, identity: Identity<'_>, now: Instant) -> Duration {
        let key = match identity {
            Identity::Caller(caller) => self.storage.key("rate:caller", &caller.quota_key()),
            Identity::Address(address) => {
                let (is_v6, bits) = address.map(network).unwrap_or_default();
                self.storage.key(if is_v6 { "rate:v6" } else { "rate:v4" }, &format!("{bits:x}"))
            }
        };
        match (!self.storage.is_down()).then(|| self.storage.count(&key, limit.period)) {
            Some(Ok((count, left))) if count > limit.calls.into() => {
                left.max(Duration::from_millis(1))
            }
            Some(Ok(_)) => Duration::ZERO,
            _ => self.fallback.count(limit, identity, now),
        }
    }
}
