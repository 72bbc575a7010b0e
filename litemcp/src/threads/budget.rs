//! Bounds the memory that all messages in flight hold together.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// What each claim has outside the budget, so that large messages never shut out small ones.
const FREE_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(crate) struct Budget {
    /// The method that sets it.
    setting: &'static str,
    limit: usize,
    free_each: usize,
    used: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(setting: &'static str, limit: usize) -> Arc<Self> {
        // The free part of a very small budget must be small too.
        let free_each = FREE_BYTES.min(limit / 1024);
        Arc::new(Self { setting, limit, free_each, used: 0.into() })
    }

    pub(crate) fn claim(self: &Arc<Self>) -> Claim {
        Claim { budget: Arc::clone(self), size: 0.into() }
    }

    /// How much of a claim of this size counts against the budget.
    pub(crate) fn charge_for(&self, size: usize) -> usize {
        size.saturating_sub(self.free_each)
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    pub(crate) fn left(&self) -> usize {
        self.limit.saturating_sub(self.used.load(Relaxed))
    }

    /// The reason to give when it has refused.
    pub(crate) fn refusal(&self) -> String {
        format!("the messages in flight take too much of {} bytes (`{}`)", self.limit, self.setting)
    }
}

/// The memory that one message holds. It is given back when this is dropped.
#[derive(Debug)]
pub(crate) struct Claim {
    budget: Arc<Budget>,
    /// Only one thread at a time changes it.
    size: AtomicUsize,
}

impl Claim {
    pub(crate) fn size(&self) -> usize {
        self.size.load(Relaxed)
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Says whether there is room for this size in all. If the others hold at most an eighth of the
    /// budget, there is, so that even the largest message has its turn.
    pub(crate) fn grow_to(&self, size: usize) -> bool {
        let Budget { limit, used, .. } = &*self.budget;
        let held = self.budget.charge_for(self.size());
        let more = self.budget.charge_for(size).saturating_sub(held);
        let add = |all: usize| {
            all.checked_add(more).filter(|after| after <= limit || all - held <= limit / 8)
        };
        let has_room = more == 0 || used.fetch_update(Relaxed, Relaxed, add).is_ok();
        if has_room {
            self.size.store(size.max(self.size()), Relaxed);
        }
        has_room
    }

    pub(crate) fn release(&self) {
        let held = self.budget.charge_for(self.size());
        self.size.store(0, Relaxed);
        if held > 0 {
            self.budget.used.fetch_sub(held, Relaxed);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}
