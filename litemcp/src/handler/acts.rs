//! Whether a handler has acted, and so whether an error may invite a retry. `docs/durable.md` states the rules.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::ToolError;

/// What the handler of one request has done. Middleware may run it several times.
#[derive(Default)]
pub(crate) struct Acts {
    /// Whether the handler's own code has started.
    pub(crate) has_run: AtomicBool,
    /// Whether the handler has itself taken the transaction that is open.
    pub(crate) holds_transaction: AtomicBool,
    /// Whether its last run has succeeded, and no rollback can undo that.
    pub(crate) has_result: AtomicBool,
    /// Whether a `once` step has finished, in this request or in an earlier round.
    pub(crate) has_step: AtomicBool,
    has_acted: AtomicBool,
}

impl Acts {
    /// Notes the end of a run, which has failed with `error` if there is one.
    pub(crate) fn note_run(&self, error: Option<&ToolError>) {
        let stands = !self.holds_transaction.load(Relaxed);
        self.has_result.store(stands && error.is_none(), Relaxed);
        self.has_acted.fetch_or(stands && !error.is_some_and(ToolError::allows_new_run), Relaxed);
    }

    /// A commit that has failed may have arrived all the same, unless its error says otherwise.
    pub(super) fn note_commit(&self, error: Option<&ToolError>) {
        let may_stand = !error.is_some_and(ToolError::allows_new_run);
        self.has_acted.fetch_or(may_stand && self.holds_transaction.load(Relaxed), Relaxed);
    }
    pub(super) fn has_acted(&self) -> bool {
        self.has_acted.load(Relaxed)
    }

    /// Clears `retryable` where a retry would repeat an act, or could only get this error again.
    pub(super) fn with_safe_policy(&self, error: ToolError, has_key: bool) -> ToolError {
        let is_in_doubt = error.is_of_a_failed_service();
        if has_key {
            let has_acted = self.has_acted() || (is_in_doubt && self.has_run.load(Relaxed));
            let is_final = has_acted && !self.has_result.load(Relaxed);
            return if is_final { error.of_an_unknown_outcome() } else { error };
        }
        let has_acted = is_in_doubt || (self.has_acted() && !error.is_of_handler());
        if has_acted || self.has_step.load(Relaxed) { error.without_retry() } else { error }
    }
}
