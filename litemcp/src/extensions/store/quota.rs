//! Counts what this process has stored for each caller, so that none of them fills the store.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use crate::threads::deadline_after;

const MAX_OWNERS: usize = 65_536;
/// What expires within this time is counted together, so an owner has a few dozen sums at most.
const GRAIN: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Quotas {
    /// Owners are kept by a keyed hash, so that a long id costs no memory.
    hasher: RandomState,
    /// Bytes, by the time at which they will all have expired.
    by_owner: HashMap<u64, Vec<(Instant, usize)>>,
}

impl Quotas {
    pub(super) fn held_by(&self, owner: &str) -> usize {
        self.by_owner.get(&self.hasher.hash_one(owner)).map_or(0, |sums| unexpired(sums))
    }

    /// Notes that a value of `old` bytes has been replaced by one of `new` bytes.
    pub(super) fn note(&mut self, owner: &str, mut old: usize, new: usize, lifetime: Duration) {
        if self.by_owner.len() >= MAX_OWNERS {
            self.forget_small_owners();
        }
        let now = Instant::now();
        let sums = self.by_owner.entry(self.hasher.hash_one(owner)).or_default();
        for (_, bytes) in sums.iter_mut().rev() {
            let freed = old.min(*bytes);
            (*bytes, old) = (*bytes - freed, old - freed);
        }
        sums.retain(|&(expiry, bytes)| expiry > now && bytes > 0);
        let expiry = deadline_after(now, lifetime);
        match sums.iter_mut().find(|(own, _)| (expiry..=expiry + GRAIN).contains(own)) {
            Some((_, bytes)) => *bytes += new,
            None => sums.push((expiry + GRAIN.min(lifetime), new)),
        }
    }

    /// Fewer than half of them can hold more than twice the average.
    fn forget_small_owners(&mut self) {
        let all: usize = self.by_owner.values().map(|sums| unexpired(sums)).sum();
        let average = all.div_ceil(self.by_owner.len());
        self.by_owner.retain(|_, sums| unexpired(sums) > 2 * average);
    }
}

fn unexpired(sums: &[(Instant, usize)]) -> usize {
    let now = Instant::now();
    sums.iter().filter(|(expiry, _)| *expiry > now).map(|(_, bytes)| bytes).sum()
}
