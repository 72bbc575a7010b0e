//! Starts a run for a request: a new one, or the next one of a call that has a record.

use std::sync::Arc;

use super::{Step, Visit};
use crate::access::Caller;
use crate::dispatch::call::{Outcome, Supervision};
use crate::error::Failure;
use crate::extensions::durable::call::address::By;
use crate::extensions::durable::call::start::{self, Run};
use crate::extensions::durable::{Durability, Found, Record, Task};
use crate::extensions::elicitation::{Capability, Carried, Round, Spent, random_name};
use crate::handler::Arguments;
use crate::json::to_text;

impl Visit<'_> {
    /// Starts the call anew, in the place of the record `spent`.
    pub(super) fn begin(&mut self, spent: Option<&Found>) -> Result<Step, Failure> {
        // A key lets only one run use an answer already.
        let answers = match self.address.digest() {
            Some(_) => None,
            None => Spent::take(self.request, self.entry, &self.round)?,
        };
        let mut step = self.check_and_run(spent);
        if let Some(answers) = answers.filter(|_| self.own_run.is_none()) {
            let open = if let Ok(Step::Answer(outcome)) = &mut step {
                outcome.interim::<Round>()
            } else {
                None
            };
            answers.give_back(open.map_or(&self.round, |round| round).carried.steps());
        }
        step
    }

    fn check_and_run(&mut self, spent: Option<&Found>) -> Result<Step, Failure> {
        if let Some(check) = &Durability::of(self.entry).before_task {
            let supervision = self.supervision(self.round.carried.clone())?;
            let (context, own) =
                (Arc::clone(&supervision.context), start::for_handler(self.entry, self.arguments));
            let arguments =
                Arguments { json: own.root(), whole: None, schema: &self.entry.input.schema };
            let verdict = supervision.run(|_, ctx| check(arguments, ctx)).into_result();
            self.round = std::mem::take(&mut *context.round());
            if self.round.is_open() && !matches!(verdict, Err(Failure::AnsweredElsewhere)) {
                return Ok(Step::Answer(Outcome::Interim(Box::new(std::mem::take(
                    &mut self.round,
                )))));
            }
            verdict?;
        }
        let caller = self.request.inbound.caller();
        let mut record = Record {
            tool: self.entry.definition.name.clone(),
            caller: caller.map(|caller| caller.id().to_owned()),
            tenant: caller.and_then(Caller::tenant).map(str::to_owned),
            headers: self.round.carried.headers.clone(),
            digest: self.address.digest().cloned(),
            task_digest: self.address.digest().is_none().then(|| self.digest_of(self.arguments)),
            secret: self.is_task().then(random_name).transpose()?,
            arguments: self.is_task().then(|| to_text(&self.arguments)),
            carried: self.round.carried.clone(),
            ..Record::default()
        };
        // After a retryable error, a key keeps its id, and the steps that had finished.
        let earlier =
            spent.map(|found| &found.record).filter(|own| own.digest.is_some() && !own.is_refusal);
        if let Some(Record { carried, headers, secret, .. }) = earlier {
            record.carried.add_steps(carried);
            (record.headers, record.secret) = (headers.clone(), secret.clone().or(record.secret));
        }
        self.run(spent, record)
    }

    pub(super) fn run(
        &mut self,
        previous: Option<&Found>,
        record: Record,
    ) -> Result<Step, Failure> {
        let run = Run {
            request: self.request,
            entry: self.entry,
            arguments: self.arguments,
            record_key: &self.address.record_key.clone(),
            previous,
        };
        let id = self.id_of(&record);
        let own = if self.is_task() {
            self.dismiss_admission()?;
            run.spawn(record, !self.wants_task)?
        } else {
            self.admission = Some(self.supervision(record.carried.clone())?);
            run.inline(record, &mut self.admission)?
        };
        let Some(own) = own else { return Ok(Step::LookAgain) };
        let outcome = match (self.wants_task, self.is_task()) {
            (true, _) => Some(Outcome::Interim(Box::new(Task::new(
                &self.address.record_key,
                self.entry,
                own.lease.record(),
            )))),
            (false, false) => {
                own.take_outcome().filter(|_| own.may_be_told).map(|one| self.with_end(one, None))
            }
            (false, true) => None,
        };
        if let (Some(id), None) = (id, self.address.digest()) {
            self.address.by = By::Id(id);
        }
        (self.has_joined, self.own_run) = (true, Some(own));
        // The outcome is in the record, so a reply that is lost costs nothing.
        let is_repeatable = self.address.digest().is_some() || self.entry.hints().is_idempotent();
        self.request.inbound.is_repeatable.set(is_repeatable);
        Ok(outcome.map_or(Step::LookAgain, Step::Answer))
    }

    /// The admission's, or a new one, with a round that has `carried`.
    fn supervision(&mut self, carried: Carried) -> Result<Supervision, Failure> {
        let start = || Supervision::start(self.request, self.entry);
        let supervision = self.admission.take().map_or_else(start, Ok)?;
        let (supported, end) = (Capability::answerable_by(self.request), self.round.end);
        supervision.context.begin_round(Round { supported, carried, end, ..Round::default() });
        Ok(supervision)
    }
}
