//! A rate limit for each caller. In one process it is the generic cell rate algorithm, which keeps one
//! instant per caller.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::Caller;
use crate::error::ToolError;
use crate::threads::{deadline_after, lock};

const MAX_TRACKED_CALLERS: usize = 65_536;

/// Whom a call is counted against.
#[derive(Clone, Copy)]
pub(crate) enum Identity<'a> {
    Caller(&'a Caller),
    /// Without a caller or an address, all calls count together.
    Address(Option<IpAddr>),
}

pub(crate) struct RateLimit {
    pub(crate) calls: u32,
    pub(crate) period: Duration,
    pub(crate) counter: Box<dyn Counter>,
}

pub(crate) trait Counter: Send + Sync {
    /// Counts one call. It gives the time to wait, which is zero for a call that is within the limit.
    fn count(&self, limit: &RateLimit, identity: Identity<'_>, now: Instant) -> Duration;
}

#[derive(Default)]
struct InProcess {
    /// Callers are kept by a keyed hash, so that a long id costs no memory.
    hasher: RandomState,
    ledger: Mutex<Ledger>,
}

/// When each caller will have their whole allowance back.
#[derive(Default)]
struct Ledger {
    by_caller: BTreeMap<u64, Instant>,
    by_time: BTreeSet<(Instant, u64)>,
}

impl RateLimit {
    #[inline]
    pub(crate) fn new(calls: u32, period: Duration) -> Self {
        Self { calls, period, counter: Box::new(InProcess::default()) }
    }

    pub(crate) fn charge(&self, identity: Identity<'_>, now: Instant) -> Result<(), ToolError> {
        let wait = self.counter.count(self, identity, now);
        if wait.is_zero() {
            return Ok(());
        }
        let message = format!("over the limit of {} calls in {:?}", self.calls, self.period);
        let milliseconds = u64::try_from(wait.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX);
        Err(ToolError::rate_limited(message).retry_after_ms(milliseconds))
    }
}

impl Counter for InProcess {
    #[inline]
    fn count(&self, limit: &RateLimit, identity: Identity<'_>, now: Instant) -> Duration {
        let key = match identity {
            Identity::Caller(caller) => self.hasher.hash_one((caller.id(), caller.tenant())),
            Identity::Address(address) => self.hasher.hash_one(address.map(network)),
        };
        let Ledger { by_caller, by_time } = &mut *lock(&self.ledger);

        let before = by_caller.get(&key).copied();
        let cost = limit.period.checked_div(limit.calls).unwrap_or(limit.period);
        let after = deadline_after(before.map_or(now, |before| before.max(now)), cost);
        let wait = after.duration_since(now).saturating_sub(limit.period);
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

/// One IPv6 customer has a whole /64.
pub(crate) fn network(address: IpAddr) -> (bool, u128) {
    match address.to_canonical() {
        IpAddr::V4(address) => (false, address.to_bits().into()),
        IpAddr::V6(address) => (true, address.to_bits() >> 64),
    }
}
