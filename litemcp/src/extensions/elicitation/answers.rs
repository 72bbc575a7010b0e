//! Lets a user's answer lead to one act. The client holds the state with the answer, and can send it again.
//!
//! A conversation has the record `litemcp:SERVER:answers:ID`. It is `v1.` and then the number of `once` steps that
//! a state must have to be used, or `null` while a round runs and after the call has finished.

use std::time::Duration;

use super::{Round, Seal};
use crate::catalog::Entry;
use crate::dispatch::Request;
use crate::dispatch::call::Outcome;
use crate::error::ToolError;
use crate::extensions::store::{Storage, decode, encode};
use crate::handler::CallContext;

/// The answers of a request that is using them. They stay spent unless they are given back.
pub(crate) struct Spent<'r> {
    request: &'r Request<'r>,
    key: String,
    lifetime: Duration,
}

impl<'r> Spent<'r> {
    /// `None` if the request has no state, or if running `entry` twice does no harm.
    pub(crate) fn take(
        request: &'r Request<'r>,
        entry: &Entry,
        round: &Round,
    ) -> Result<Option<Self>, ToolError> {
        let Some(id) =
            round.carried.conversation.as_ref().filter(|_| !entry.hints().is_idempotent())
        else {
            return Ok(None);
        };
        let (storage, seal) = (Storage::of(request.dispatcher), Seal::of(request.dispatcher));
        let this =
            Self { request, key: storage.key("answers", id), lifetime: seal.lifetime_in_all() };
        let old = storage.read(&this.key)?.map(|(bytes, _)| bytes);
        let least: Option<usize> = old.as_deref().map_or(Ok(Some(0)), decode)?;
        if least.is_some_and(|least| round.carried.steps() >= least)
            && this.write(old.as_deref(), None)?
        {
            return Ok(Some(this));
        }
        Err(ToolError::conflict(
            "this answer has been used already, and nothing was run again. \
             Find out whether the call has taken effect before you start it again",
        ))
    }

    /// Gives them back if the call goes on, or has done nothing.
    pub(crate) fn settle(self, outcome: &Outcome, context: &CallContext) {
        let is_undone = matches!(outcome, Outcome::Error(_)) && !context.has_acted();
        if is_undone || matches!(outcome, Outcome::Interim(_)) {
            self.give_back(context.round().carried.steps());
        }
    }

    /// Only for a state that has all `steps` which have run. If this fails, the client must start anew.
    pub(crate) fn give_back(self, steps: usize) {
        let _ = self.write(encode(&None::<usize>).as_deref(), Some(steps));
    }

    fn write(&self, old: Option<&[u8]>, least: Option<usize>) -> Result<bool, ToolError> {
        let (storage, caller) =
            (Storage::of(self.request.dispatcher), self.request.inbound.caller());
        let owner = caller.map(crate::access::Caller::quota_key);
        storage.swap_for(owner.as_deref(), &self.key, old, encode(&least).as_deref(), self.lifetime)
    }
}
