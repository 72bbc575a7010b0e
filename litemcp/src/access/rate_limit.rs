//! A rate limit for each caller. In one process it is the generic cell rate algorithm, which keeps one
//! instant per caller. Replicas count in a window of their store.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Caller;
use crate::error::ToolError;
use crate::store::Storage;
use crate::threads::{deadline_after, lock};

const MAX_TRACKED_CALLERS: usize = 65_536;

/// Whom a call is counted against.
#[derive(Clone, Copy)]
pub(crate) enum Identity<'a> {
    Caller(&'a Caller),
    /// Without a caller or an address, all calls count together.
    Address(Option<IpAddr>),
}

/// The [`RateLimit`] as a trait object, so that a server without one does not link it.
pub(crate) trait Limiter: Send + Sync {
    fn charge(&self, identity: Identity<'_>, now: Instant) -> Result<(), ToolError>;

    /// Counts in the store from now on, whenever that is up.
    fn share(&mut self, storage: Arc<Storage>);
}

pub(crate) struct RateLimit {
    calls: u32,
    period: Duration,
    /// Callers are kept by a keyed hash, so that a long id costs no memory.
    hasher: RandomState,
    ledger: Mutex<Ledger>,
    storage: Option<Arc<Storage>>,
}

/// When each caller will have their whole allowance back.
#[derive(Default)]
struct Ledger {
    by_caller: BTreeMap<u64, Instant>,
    by_time: BTreeSet<(Instant, u64)>,
}

impl RateLimit {
    pub(crate) fn new(calls: u32, period: Duration) -> Self {
        Self { calls, period, hasher: RandomState::new(), ledger: Mutex::default(), storage: None }
    }

    /// Gives the time to wait, which is zero for a call that is within the limit.
    fn count_in_store(&self, identity: Identity<'_>) -> Option<Duration> {
        let storage = self.storage.as_ref().filter(|storage| !storage.is_down())?;
        let key = match identity {
            Identity::Caller(caller) => storage.key("rate:caller", &caller.quota_key()),
            Identity::Address(address) => {
                let (is_v6, bits) = address.map(network).unwrap_or_default();
                storage.key(if is_v6 { "rate:v6" } else { "rate:v4" }, &format!("{bits:x}"))
            }
        };
        let (count, left) = storage.count(&key, self.period).ok()?;
        Some(if count > self.calls.into() {
            left.max(Duration::from_millis(1))
        } else {
            Duration::ZERO
        })
    }

    /// The same, within this process.
    fn count_here(&self, identity: Identity<'_>, now: Instant) -> Duration {
        let key = match identity {
            Identity::Caller(caller) => self.hasher.hash_one((caller.id(), caller.tenant())),
            Identity::Address(address) => self.hasher.hash_one(address.map(network)),
        };
        let Ledger { by_caller, by_time } = &mut *lock(&self.ledger);

        let before = by_caller.get(&key).copied();
        let cost = self.period.checked_div(self.calls).unwrap_or(self.period);
        let after = deadline_after(before.map_or(now, |before| before.max(now)), cost);
        let wait = after.duration_since(now).saturating_sub(self.period);
        if !wait.is_zero() {
            return wait;
        }
        if let Some(before) = before {
            by_time.remove(&(before, key));
        }
        by_caller.insert(key, after);
        by_time.insert((after, key));

        // When it is full, those who have used the least are forgotten first.
        while let Some(&(restored, key)) = by_time.first()
            && (restored <= now || by_time.len() > MAX_TRACKED_CALLERS)
        {
            by_time.pop_first();
            by_caller.remove(&key);
        }
        Duration::ZERO
    }
}

impl Limiter for RateLimit {
    fn charge(&self, identity: Identity<'_>, now: Instant) -> Result<(), ToolError> {
        let wait = self.count_in_store(identity).unwrap_or_else(|| self.count_here(identity, now));
        if wait.is_zero() {
            return Ok(());
        }
        let message = format!("over the limit of {} calls in {:?}", self.calls, self.period);
        let milliseconds = u64::try_from(wait.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX);
        Err(ToolError::rate_limited(message).retry_after_ms(milliseconds))
    }

    fn share(&mut self, storage: Arc<Storage>) {
        self.storage = Some(storage);
    }
}

/// One IPv6 customer has a whole /64.
fn network(address: IpAddr) -> (bool, u128) {
    match address.to_canonical() {
        IpAddr::V4(address) => (false, address.to_bits().into()),
        IpAddr::V6(address) => (true, address.to_bits() >> 64),
    }
}
