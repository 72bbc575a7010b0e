//! Calls with a record in the store: tasks, and calls that are safe to retry.
//!
//! A [`Record`] changes only by a swap of the whole. Whoever runs the handler holds a [`Lease`], which
//! means that the record names their run. So taking a call over, or cancelling it, is one swap, after
//! which every write of the earlier holder fails.

mod calls;
mod keeper;
mod lease;
mod places;
mod record;
mod slot;

use std::time::Duration;

pub(crate) use calls::{Calls, Found};
pub(crate) use lease::Lease;
pub(crate) use record::{Ending, Progress, Record, State};
pub(crate) use slot::Slot;

/// What the builder sets. Its methods document the fields.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) patience: Duration,
    pub(crate) lease: Duration,
    pub(crate) max_tasks: usize,
    pub(crate) max_tasks_per_caller: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            patience: Duration::from_secs(20),
            lease: Duration::from_secs(30),
            max_tasks: 512,
            max_tasks_per_caller: 128,
        }
    }
}
