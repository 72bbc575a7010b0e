//! Threads, and what they share: locks, deadlines and budgets of memory.

mod budget;
mod sync;
#[cfg(feature = "tokio")]
pub(crate) mod tokio;
mod unwind;
mod watchdog;
pub(crate) mod workers;

pub(crate) use budget::{Budget, Claim};
pub(crate) use sync::{deadline_after, lock, wait_while};
#[cfg(feature = "tasks")]
pub(crate) use unwind::Panic;
pub(crate) use unwind::catch;
pub(crate) use watchdog::{Ticket, Watchdog, Watched};
