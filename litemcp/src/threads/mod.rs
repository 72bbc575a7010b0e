//! Threads, and what they share: locks, deadlines, budgets of memory, typed maps and hooks.

mod budget;
mod hooks;
mod on_demand;
mod sync;
#[cfg_attr(not(feature = "tokio"), path = "without_tokio.rs")]
pub(crate) mod tokio;
mod type_map;
mod unwind;
mod watchdog;
pub(crate) mod workers;

pub(crate) use budget::{Budget, Claim};
pub(crate) use hooks::Hooks;
pub(crate) use on_demand::OnDemand;
pub(crate) use sync::{deadline_after, lock, wait_while};
pub(crate) use type_map::TypeMap;
pub(crate) use unwind::{Panic, catch};
pub(crate) use watchdog::{Ticket, Watchdog, Watched};
