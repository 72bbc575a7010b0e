//! Divides a limited thing among callers or tools, so that none of them can take all of it.

use std::collections::HashMap;

/// A holder may have no more than `WEIGHT` times what is still free. With 1, one holder alone gets half,
/// and the next half of the rest. What has no holder's name is bounded only by the limit.
#[derive(Debug, Default)]
pub(crate) struct Shares<const WEIGHT: usize = 1> {
    in_all: usize,
    by_holder: HashMap<String, usize>,
}

pub(crate) enum Shortage {
    /// Nothing is left for anyone.
    Limit,
    /// What is left is for others.
    Share,
}

impl<const WEIGHT: usize> Shares<WEIGHT> {
    pub(crate) fn take(
        &mut self,
        holder: Option<&str>,
        amount: usize,
        limit: usize,
    ) -> Result<(), Shortage> {
        let free = limit.saturating_sub(self.in_all);
        if amount > free {
            return Err(Shortage::Limit);
        }
        if let Some(holder) = holder.filter(|_| amount > 0) {
            let own = self.held_by(holder) + amount;
            if own > free.saturating_mul(WEIGHT) {
                return Err(Shortage::Share);
            }
            self.by_holder.insert(holder.to_owned(), own);
        }
        self.in_all += amount;
        Ok(())
    }

    pub(crate) fn give_back(&mut self, holder: Option<&str>, amount: usize) {
        self.in_all -= amount;
        let Some(holder) = holder else { return };
        match self.by_holder.get_mut(holder) {
            Some(own) if *own > amount => *own -= amount,
            _ => drop(self.by_holder.remove(holder)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.in_all == 0
    }

    pub(crate) fn held_by(&self, holder: &str) -> usize {
        self.by_holder.get(holder).copied().unwrap_or(0)
    }
}
