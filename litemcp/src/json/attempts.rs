//! Bounds the work of serde on a recursive `untagged` enum.
//!
//! Serde tries one variant after another on its own copy of the value, at each level, which can take
//! exponential time. All that we see of that is an error of our type for each variant that fails,
//! and serde drops those. So the only way to stop it is to unwind, which prints nothing.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use super::Json;

const FAILURES_FOR_ANY: usize = 100_000;
const FAILURES_PER_NODE: usize = 16;
/// Each attempt may copy a large value, so a few of them can take long too.
const LONGEST: Duration = Duration::from_secs(1);
/// An attempt counts for no more time than a copy of the whole value takes. The rest of it is a pause of
/// the process, or the type's own work.
const COPY_NANOS_PER_NODE: usize = 250;

/// What serde has come up against in one read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) failures: usize,
    pub(crate) has_repeated_field: bool,
}

#[derive(Clone, Copy)]
struct Bound {
    tally: Tally,
    most_failures: usize,
    last_failure: Option<Instant>,
    longest_attempt: Duration,
    spent: Duration,
}

thread_local! {
    static BOUND: Cell<Option<Bound>> = const { Cell::new(None) };
}

struct Exhausted;

/// Runs `read` on `json`. `None` if it has reached the bound.
pub(crate) fn bounded<T>(json: Json<'_>, read: impl FnOnce() -> T) -> Option<(T, Tally)> {
    let nodes = json.node_count();
    let outer = BOUND.replace(Some(Bound {
        tally: Tally::default(),
        most_failures: FAILURES_FOR_ANY + nodes * FAILURES_PER_NODE,
        last_failure: None,
        longest_attempt: Duration::from_nanos(
            (nodes * COPY_NANOS_PER_NODE + json.source_len()) as u64,
        ),
        spent: Duration::ZERO,
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    let tally = BOUND.replace(outer).map(|bound| bound.tally).unwrap_or_default();
    match result {
        Ok(value) => Some((value, tally)),
        Err(payload) if payload.is::<Exhausted>() => None,
        Err(payload) => panic::resume_unwind(payload),
    }
}

/// Called for each error that a read makes.
pub(super) fn count_failure() {
    let Some(mut bound) = BOUND.get() else { return };
    let now = Instant::now();
    bound.tally.failures += 1;
    if let Some(last) = bound.last_failure.replace(now) {
        bound.spent += (now - last).min(bound.longest_attempt);
    }
    if cfg!(panic = "unwind")
        && (bound.tally.failures > bound.most_failures || bound.spent > LONGEST)
    {
        BOUND.set(None);
        panic::resume_unwind(Box::new(Exhausted));
    }
    BOUND.set(Some(bound));
}

pub(super) fn note_repeated_field() {
    if let Some(mut bound) = BOUND.get() {
        bound.tally.has_repeated_field = true;
        BOUND.set(Some(bound));
    }
}
