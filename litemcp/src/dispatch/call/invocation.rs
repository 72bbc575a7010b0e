//! What passes from `admit` to `run`.

use super::outcome::Outcome;
use super::supervise::Supervision;
use crate::json::JsonCow;

/// A call that may run: all that its handler needs, and nothing of its revision or transport.
pub(super) struct Invocation<'r> {
    /// They have passed their schema. They are the only part that may borrow from the request.
    pub(super) arguments: JsonCow<'r>,
    /// For a resource: the one that is read.
    pub(super) uri: Option<String>,
    pub(super) supervision: Supervision,
    /// For a replay: what the middleware gets in the place of a run of the handler.
    pub(super) recorded: Option<Outcome>,
}

impl Invocation<'_> {
    /// Copies the arguments, so that it can outlive its request or move to another thread.
    #[cfg(feature = "tokio")]
    pub(super) fn detach(self) -> Invocation<'static> {
        let arguments = JsonCow::Owned(self.arguments.root().copy(None));
        Invocation {
            arguments,
            uri: self.uri,
            supervision: self.supervision,
            recorded: self.recorded,
        }
    }
}
