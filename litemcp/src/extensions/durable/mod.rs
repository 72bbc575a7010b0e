//! Calls with a record in the store: tasks, and calls that are safe to retry.
//!
//! A [`Record`] changes only by a swap of the whole. Whoever runs the handler holds a [`Lease`], which
//! means that the record names their run. So taking a call over, or cancelling it, is one swap, after
//! which every write of the earlier holder fails.

mod arguments;
mod call;
mod calls;
mod followers;
mod key;
mod lease;
mod methods;
mod owner;
mod permits;
mod record;
mod renewer;
mod task;
mod tool;
mod view;

use std::time::{Duration, Instant};

use self::calls::{Calls, Found};
use self::key::RecordKey;
use self::lease::Lease;
use self::record::{Ending, Progress, Record, State};
use self::task::Task;
use self::tool::{Durability, KEY_ARGUMENT, RESUME_ARGUMENT};
use crate::dispatch::{Dispatcher, Lifecycle, Methods};

/// The extension itself, as the core's hooks know it.
pub(crate) struct DurableCalls;

pub(crate) static METHODS: &dyn Methods = &DurableCalls;

impl Lifecycle for DurableCalls {
    fn objection(&self, dispatcher: &Dispatcher) -> Option<String> {
        let (why, catalog) =
            (Calls::of(dispatcher).unfit_for_keys.as_ref()?, dispatcher.catalog.snapshot());
        let tool =
            catalog.tools.entries().iter().find(|entry| Durability::of(entry).is_retry_safe)?;
        Some(format!("{}: {:?}: {why}", tool.definition.place(), tool.definition))
    }

    fn shutdown(&self, dispatcher: &Dispatcher) {
        Calls::of(dispatcher).hand_over();
    }

    fn await_end(&self, dispatcher: &Dispatcher, deadline: Instant) {
        if dispatcher.is_draining() {
            Calls::of(dispatcher).await_end(dispatcher, deadline);
        }
    }
}

/// What the builder sets. Its methods document the fields.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    started: Instant,
    pub(crate) patience: Duration,
    pub(crate) lease: Duration,
    pub(crate) max_tasks: usize,
    pub(crate) max_tasks_per_caller: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            patience: Duration::from_secs(20),
            lease: Duration::from_secs(30),
            max_tasks: 512,
            max_tasks_per_caller: 128,
        }
    }
}
