//! Gives a request what its call has come to, and notes that it has been collected.

use super::Visit;
use crate::dispatch::call::Outcome;
use crate::error::Failure;
use crate::extensions::durable::call::replay;
use crate::extensions::durable::call::start::OwnRun;
use crate::extensions::durable::{Ending, Found, Record, State, Task};
use crate::extensions::elicitation::Round;

impl Visit<'_> {
    pub(super) fn collect(&mut self, mut found: Found) -> Result<Outcome, Failure> {
        let is_own = self.own_run.as_ref().is_some_and(|own| own.lease.run() == found.record.run);
        let outcome = self.deliver(found.record.clone())?;
        let is_withheld = match (&found.record.state, &outcome) {
            (State::Ended(Ending::Output { .. }), other) => !matches!(other, Outcome::Output(_)),
            (State::Ended(Ending::Lacking(_)), _) => false,
            (_, other) => matches!(other, Outcome::Interim(_)),
        };
        if is_withheld && !is_own {
            return Ok(outcome);
        }
        let notice = match &outcome {
            _ if is_own => None,
            Outcome::Error(error) if self.has_id && error.is_retryable() => {
                Some(replay::notice_of_id(&found.record))
            }
            _ if self.has_id || found.record.is_spent => None,
            _ => self.address.digest().map(|_| replay::notice_of_key(&found.record)),
        };
        notice.map(|notice| self.request.inbound.notice.set(notice));

        // If either of these fails, the record is there for longer, as it would be if this reply were lost.
        if found.record.digest.is_none() && !self.context.sender.is_gone() {
            if !self.entry.hints().is_idempotent() && !found.record.is_spent {
                found.record.is_spent = true;
                let _ = self.calls.save(&self.address.record_key, &mut found);
            } else if self.entry.hints().is_idempotent() && !self.has_id {
                // Nobody has been told its id.
                let _ = self.calls.remove(&self.address.record_key, &found);
            }
        }
        Ok(outcome)
    }

    /// What this request's own run has come to has been through the middleware for it already. That copy is also
    /// whole where the store's is not: an error has its source, and a result may be too large to store.
    pub(super) fn deliver(&mut self, record: Record) -> Result<Outcome, Failure> {
        let id = self.id_of(&record).filter(|_| record.digest.is_none());
        let own = self.own_run.as_ref().filter(|own| own.lease.run() == record.run);
        if let Some(outcome) = own.and_then(OwnRun::take_outcome) {
            return Ok(self.with_end(outcome, id));
        }
        self.dismiss_admission()?;
        let outcome =
            replay::deliver(self.request, self.entry, record, Some((self.arguments, &self.round)))?;
        Ok(self.with_end(outcome, id))
    }

    /// Makes open questions the next round of this request's conversation.
    pub(super) fn with_end(&self, mut outcome: Outcome, task: Option<String>) -> Outcome {
        if let Some(round) = outcome.interim::<Round>() {
            (round.end, round.carried.task) = (self.round.end, task);
        }
        outcome
    }

    pub(super) fn as_task(&self, record: Record) -> Outcome {
        let is_replay = matches!(record.state, State::Ended(_)) && self.address.digest().is_some();
        let notice = is_replay.then(|| replay::notice_of_key(&record));
        let id = self.id_of(&record).unwrap_or_default();
        let task = Task::new(&self.address.record_key, self.entry, record);
        Outcome::Interim(Box::new(Task { id, notice, ..task }))
    }
}
