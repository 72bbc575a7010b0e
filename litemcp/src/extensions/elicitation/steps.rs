//! `once`: steps that a later run of the same call skips.
//!
//! A step within a transaction may have written to it, or elsewhere. After a rollback it can neither be skipped nor
//! run again, so only its key is carried to the next run, which fails there.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Carried;
use crate::error::ToolError;
use crate::handler::CallContext;
use crate::text::quoted;

pub(super) const REMEDIES: &str = "A write to the transaction needs no `once`. \
    For anything else, write `ctx.outside_transaction().once(..)`, or `once_async`";

/// The results of the steps within the open transaction.
#[derive(Clone, Default)]
pub(crate) struct Uncommitted {
    results: BTreeMap<String, Value>,
    /// How many transactions of the call had been rolled back before that one.
    rollbacks: u32,
}

/// In a call's context, it is given each step that has finished.
pub(crate) struct Checkpoint(pub(crate) fn(&CallContext, Carried) -> Result<(), ToolError>);

/// Runs steps that write to no transaction. It comes from [`CallContext::outside_transaction`].
#[derive(Clone, Copy, Debug)]
pub struct Steps<'c> {
    context: &'c CallContext,
    is_outside: bool,
}

impl CallContext {
    /// Runs `work` once in a call, and gives its result again when the handler runs again: after a question,
    /// a retry with the same key, or the move of a task to another process. A failure is not remembered.
    ///
    /// If the handler holds a [transaction](crate::ServerBuilder::transaction) that is then rolled back, the next
    /// run fails at this step. Leave out `once` for a write to that transaction, and use
    /// [`outside_transaction`](Self::outside_transaction) for anything else.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        work: impl FnOnce() -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        Steps { context: self, is_outside: false }.once(key, work)
    }

    /// [`once`](Self::once), for a step that awaits. It is dropped with the handler's future.
    pub async fn once_async<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        work: impl AsyncFnOnce() -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        Steps { context: self, is_outside: false }.once_async(key, work).await
    }

    /// For steps that no rollback undoes, such as sending a mail. They are always remembered.
    pub fn outside_transaction(&self) -> Steps<'_> {
        Steps { context: self, is_outside: true }
    }

    /// Middleware runs again for each replay, and must then find its steps.
    pub(super) fn keep_committed_steps(&self) {
        let round = &mut *self.round();
        round.carried.once.append(round.uncommitted.results(self));
    }

    /// Whether the open transaction has steps.
    pub(crate) fn has_uncommitted_steps(&self) -> bool {
        !self.round().uncommitted.results(self).is_empty()
    }
}

impl Steps<'_> {
    /// [`CallContext::once`], whatever becomes of the transaction.
    pub fn once<T: Serialize + DeserializeOwned>(
        self,
        key: &str,
        work: impl FnOnce() -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        self.earlier(key)?.map_or_else(|| self.finish(key, work()?), Ok)
    }

    /// [`CallContext::once_async`], whatever becomes of the transaction.
    pub async fn once_async<T: Serialize + DeserializeOwned>(
        self,
        key: &str,
        work: impl AsyncFnOnce() -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        if let Some(earlier) = self.earlier(key)? {
            return Ok(earlier);
        }
        self.finish(key, work().await?)
    }

    fn earlier<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>, ToolError> {
        let round = &mut *self.context.round();
        let result = round.carried.once.get(key);
        match result.or_else(|| round.uncommitted.results(self.context).get(key)) {
            None if round.carried.in_transaction.contains(key) => {
                Err(ToolError::internal(format!(
                    "the step {} has run within a transaction that was rolled back, so it can neither be skipped nor \
                 run again. The server's author must change it. {REMEDIES}",
                    quoted(key)
                )))
            }
            result => Ok(result.map(T::deserialize).transpose()?),
        }
    }

    fn finish<T: Serialize>(self, key: &str, result: T) -> Result<T, ToolError> {
        let (context, mut step) = (self.context, Carried::default());
        context.acts.has_step.store(true, Relaxed);
        let (value, mut round) = (serde_json::to_value(&result)?, context.round());
        if !self.is_outside && context.is_in_transaction() {
            round.uncommitted.results(context).insert(key.to_owned(), value);
            step.in_transaction.insert(key.to_owned());
        } else {
            step.once.insert(key.to_owned(), value);
        }
        round.carried.add_steps(&step);
        drop(round);
        context.extensions.get().map_or(Ok(()), |Checkpoint(keep)| keep(context, step))?;
        Ok(result)
    }
}

impl Uncommitted {
    fn results(&mut self, context: &CallContext) -> &mut BTreeMap<String, Value> {
        let rollbacks = context.per_call.rollbacks.load(Relaxed);
        if std::mem::replace(&mut self.rollbacks, rollbacks) != rollbacks {
            self.results.clear();
        }
        &mut self.results
    }
}
