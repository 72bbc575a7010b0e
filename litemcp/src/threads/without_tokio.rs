//! Stands in for `tokio` when the feature is off, and no handler is `async`.

pub(crate) fn is_in_runtime() -> bool {
    false
}

pub(crate) fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    wait()
}
