//! Watches serde read a value, by the errors that it makes and may drop.
//!
//! Serde drops the error of each `untagged` variant that it passes over, and that of a flattened `Option`. All
//! those errors are of our type, so we can count and record them.
//!
//! A recursive `untagged` enum can take exponential time. The only way to stop that is to unwind from the making
//! of an error, which prints nothing.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use super::{Json, ReadError};

const FAILURES_FOR_ANY: usize = 100_000;
const FAILURES_PER_NODE: usize = 16;
/// Each attempt may copy a large value, so a few of them can take long too.
const LONGEST: Duration = Duration::from_secs(1);
/// An attempt counts for no more time than a copy of the whole value takes. The rest of it is a pause of
/// the process, or the type's own work.
const COPY_NANOS_PER_NODE: usize = 250;

/// Reads a value as a handler's type.
pub(crate) type Read<'r> = &'r dyn Fn(Json<'_>) -> Result<(), ReadError>;

/// All that serde has shown of one read.
#[derive(Default)]
pub(crate) struct Trial {
    pub(crate) is_ok: bool,
    /// In order. If the read has failed, the last one says why.
    pub(crate) errors: Vec<ReadError>,
    /// The fields of the first struct that was read from an empty object, in the order of their declaration.
    pub(crate) fields: Option<&'static [&'static str]>,
}

#[derive(Clone, Copy)]
struct Bound {
    failures: usize,
    most_failures: usize,
    last_failure: Option<Instant>,
    longest_attempt: Duration,
    spent: Duration,
}

thread_local! {
    static BOUND: Cell<Option<Bound>> = const { Cell::new(None) };
    static TRIAL: Cell<Option<Trial>> = const { Cell::new(None) };
}

struct Exhausted;

impl Trial {
    /// A read that panics or reaches the bound has failed.
    pub(crate) fn of(json: Json<'_>, read: Read<'_>) -> Self {
        let outer = TRIAL.replace(Some(Self::default()));
        let result = panic::catch_unwind(AssertUnwindSafe(|| bounded(json, || read(json))));
        let mut trial = TRIAL.replace(outer).unwrap_or_default();
        match result {
            Ok(Some((Ok(()), _))) => trial.is_ok = true,
            // By now it knows its place.
            Ok(Some((Err(error), _))) => _ = trial.errors.last_mut().map(|last| *last = error),
            _ => {}
        }
        trial
    }

    pub(crate) fn failure(&self) -> Option<&ReadError> {
        self.errors.last().filter(|_| !self.is_ok)
    }
}

fn record(change: impl FnOnce(&mut Trial)) {
    if let Some(mut trial) = TRIAL.take() {
        change(&mut trial);
        TRIAL.set(Some(trial));
    }
}

/// Runs `read` on `json`, and counts the errors that it makes. `None` if it has reached the bound.
pub(crate) fn bounded<T>(json: Json<'_>, read: impl FnOnce() -> T) -> Option<(T, usize)> {
    let nodes = json.node_count();
    let outer = BOUND.replace(Some(Bound {
        failures: 0,
        most_failures: FAILURES_FOR_ANY + nodes * FAILURES_PER_NODE,
        last_failure: None,
        longest_attempt: Duration::from_nanos(
            (nodes * COPY_NANOS_PER_NODE + json.source_len()) as u64,
        ),
        spent: Duration::ZERO,
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    let failures = BOUND.replace(outer).map_or(0, |bound| bound.failures);
    match result {
        Ok(value) => Some((value, failures)),
        Err(payload) if payload.is::<Exhausted>() => None,
        Err(payload) => panic::resume_unwind(payload),
    }
}

/// Called for each error that a read makes.
pub(super) fn note_error(error: &ReadError) {
    record(|trial| trial.errors.push(error.clone()));
    let Some(mut bound) = BOUND.get() else { return };
    let now = Instant::now();
    bound.failures += 1;
    if let Some(last) = bound.last_failure.replace(now) {
        bound.spent += (now - last).min(bound.longest_attempt);
    }
    if cfg!(panic = "unwind") && (bound.failures > bound.most_failures || bound.spent > LONGEST) {
        BOUND.set(None);
        panic::resume_unwind(Box::new(Exhausted));
    }
    BOUND.set(Some(bound));
}

pub(super) fn note_fields(fields: &'static [&'static str]) {
    record(|trial| _ = trial.fields.get_or_insert(fields));
}
