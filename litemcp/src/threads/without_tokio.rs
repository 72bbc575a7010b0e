//! Stands in for `tokio` when the feature is off, and nothing is `async`.

use std::convert::Infallible;

#[derive(Default)]
pub(crate) struct Runtime(());

impl Runtime {
    pub(crate) fn of_this_thread() -> Self {
        Self(())
    }

    #[expect(clippy::unused_self)]
    pub(crate) fn enter(&self) -> Option<Entered> {
        None
    }
}

/// Nothing is ever entered.
pub(crate) type Entered = Box<Infallible>;

pub(crate) fn is_in_runtime() -> bool {
    false
}

pub(crate) fn is_only_worker() -> bool {
    false
}

pub(crate) fn would_stop_tasks() -> bool {
    false
}

pub(crate) fn can_block_in_place() -> bool {
    false
}

pub(crate) fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    wait()
}
