//! `once`: steps that a later run of the same call skips.
//!
//! A step may be skipped only if what it wrote has lasted. A transaction is committed only as its call ends,
//! so no step inside one is carried to another run.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Round;
use crate::error::ToolError;
use crate::handler::CallContext;
use crate::threads::lock;

/// What one run knows of its steps, beside those that are carried.
#[derive(Clone, Default)]
pub(crate) struct Steps {
    /// Those that the open transaction will make last, or undo.
    uncommitted: BTreeMap<String, Value>,
    /// Whether this run skips steps that an earlier run's middleware may have rolled back.
    skips_doubtful: bool,
    has_middleware_used_state: bool,
    has_middleware: bool,
}

impl CallContext {
    /// Runs `work` once in a call, and gives its result again when the handler runs again: after a question,
    /// a retry with the same key, or the move of a task to another process. A failure is not remembered.
    ///
    /// While the call has a [transaction](crate::ServerBuilder::transaction) open, a step is a part of that. If it
    /// is rolled back, the step runs again. So put a step that acts elsewhere before the transaction begins.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        work: impl FnOnce() -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        if let Some(earlier) = self.finished_step(key) {
            return Ok(serde_json::from_value(earlier)?);
        }
        let result = work()?;
        self.finish_step(key, serde_json::to_value(&result)?)?;
        Ok(result)
    }

    fn finished_step(&self, key: &str) -> Option<Value> {
        let round = lock(&self.round);
        round.carried.once.get(key).or_else(|| round.steps.uncommitted.get(key)).cloned()
    }

    #[cfg_attr(not(feature = "tasks"), expect(clippy::unnecessary_wraps))]
    fn finish_step(&self, key: &str, result: Value) -> Result<(), ToolError> {
        let mut round = lock(&self.round);
        if self.per_call.has_transaction.load(Relaxed) {
            round.steps.uncommitted.insert(key.to_owned(), result);
            return Ok(());
        }
        // Without `transaction`, a value of the call may be one that middleware commits.
        round.carried.has_doubtful_steps |= round.steps.has_middleware
            && self.per_call.has_value.load(Relaxed)
            && !self.shared.as_ref().is_some_and(|shared| shared.states.has_transactions());
        round.carried.once.insert(key.to_owned(), result);
        drop(round);
        #[cfg(feature = "tasks")]
        if let Some(durable) = self.durable.get() {
            durable.lease.keep_steps(|| lock(&self.round).carried.clone())?;
        }
        Ok(())
    }
}

impl Steps {
    pub(crate) fn roll_back(&mut self) {
        self.uncommitted.clear();
    }

    /// Whether another run after the commit would repeat some.
    #[cfg(feature = "tasks")]
    pub(crate) fn await_commit(&self) -> bool {
        !self.uncommitted.is_empty()
    }

    /// Middleware that reaches for a value of the call may be about to commit it.
    pub(crate) fn note_use_by_middleware(&mut self) -> Result<(), ToolError> {
        self.has_middleware_used_state = true;
        if self.skips_doubtful { Err(half_a_transaction()) } else { Ok(()) }
    }
}

impl Round {
    /// For a run inside middleware.
    pub(crate) fn enter_middleware(&mut self) {
        (self.steps.has_middleware, self.steps.skips_doubtful) =
            (true, self.carried.has_doubtful_steps);
    }

    /// Fails if middleware may commit only some of the steps, in this run or after its open question.
    pub(crate) fn leave_middleware(&mut self) -> Result<(), ToolError> {
        let is_split =
            self.steps.skips_doubtful || (self.is_open() && self.carried.has_doubtful_steps);
        if is_split && self.steps.has_middleware_used_state {
            self.pending.clear();
            self.lacking.clear();
            return Err(half_a_transaction());
        }
        Ok(())
    }
}

fn half_a_transaction() -> ToolError {
    ToolError::internal(
        "this call was stopped, since its `once` steps may have been rolled back and would be skipped. \
         The server's author must commit with `.transaction(begin, commit)`, and not in middleware",
    )
}
