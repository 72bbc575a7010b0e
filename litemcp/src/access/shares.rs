//! Divides a limited thing among callers, so that none of them can take all of it.

use std::collections::HashMap;

use super::Caller;

/// A caller may hold no more than is still free. So one alone gets half, and the next half of the rest.
/// Requests without a caller cannot be told apart, and have only the limit.
#[derive(Debug, Default)]
pub(crate) struct Shares {
    in_all: usize,
    by_caller: HashMap<String, usize>,
}

pub(crate) enum Shortage {
    /// Nothing is left for anyone.
    Limit,
    /// What is left is for other callers.
    Share,
}

impl Shares {
    pub(crate) fn take(
        &mut self,
        caller: Option<&Caller>,
        amount: usize,
        limit: usize,
    ) -> Result<(), Shortage> {
        let free = limit.saturating_sub(self.in_all);
        if amount > free {
            return Err(Shortage::Limit);
        }
        if let Some(caller) = caller.filter(|_| amount > 0) {
            let own = self.held_by(caller) + amount;
            if own > free {
                return Err(Shortage::Share);
            }
            self.by_caller.insert(caller.identity().to_owned(), own);
        }
        self.in_all += amount;
        Ok(())
    }

    pub(crate) fn give_back(&mut self, caller: Option<&Caller>, amount: usize) {
        self.in_all -= amount;
        let Some(caller) = caller else { return };
        match self.by_caller.get_mut(caller.identity()) {
            Some(own) if *own > amount => *own -= amount,
            _ => drop(self.by_caller.remove(caller.identity())),
        }
    }

    pub(crate) fn held_by(&self, caller: &Caller) -> usize {
        self.by_caller.get(caller.identity()).copied().unwrap_or(0)
    }
}
