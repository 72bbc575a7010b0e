//! The time limit of `async` hooks that belong to no call.

use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use super::block_on;
use crate::dispatch::Dispatcher;
use crate::error::ToolError;
use crate::handler::{CallContext, Shared};
use crate::protocol::Hints;
use crate::threads::deadline_after;

/// A hook is given to the builder before the limit is known.
#[derive(Clone, Default)]
pub(crate) struct HookLimit(Arc<OnceLock<(Duration, Weak<Shared>)>>);

impl HookLimit {
    pub(crate) fn install(&self, dispatcher: &Dispatcher, limit: Duration) {
        self.0.get_or_init(|| (limit, Arc::downgrade(&dispatcher.shared)));
    }

    /// Drops the future at the limit, or near the end of a shutdown.
    pub(crate) fn block_on<T>(
        &self,
        future: impl Future<Output = Result<T, ToolError>>,
    ) -> Result<T, ToolError> {
        let (limit, shared) = self.0.get().cloned().unwrap_or_default();
        let deadline = Some(deadline_after(Instant::now(), limit));
        let hints = Hints { read_only: Some(true), ..Hints::default() };
        block_on(
            &CallContext { shared: shared.upgrade(), deadline, hints, ..CallContext::default() },
            future,
        )
    }
}
