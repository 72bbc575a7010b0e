//! `tools/call` of a task or a retry-safe tool: finds the call's record, and does what that calls for.

mod recorded;
mod start;
mod task;
mod view;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;

pub(in crate::dispatch) use self::task::Task;
use super::invocation::Invocation;
use super::outcome::Outcome;
use super::supervise::Supervision;
use crate::access::Caller;
use crate::catalog::Entry;
use crate::dispatch::request::Request;
use crate::durable::{Calls, Ending, Found, Lease, Progress, Record, Slot, State, digest};
use crate::elicitation::{Carried, Round, random_name};
use crate::error::{Failure, ToolError};
use crate::handler::{Arguments, CallContext, KEY_ARGUMENT};
use crate::json::{Json, to_text};
use crate::jsonrpc::RpcError;
use crate::protocol::TASKS_EXTENSION;
use crate::store::Bell;
use crate::threads::{deadline_after, lock};

/// Fails unless the request declares the tasks extension.
pub(in crate::dispatch) fn demand_extension(request: &Request<'_>) -> Result<(), RpcError> {
    let declared =
        request.capabilities().and_then(|all| all.get("extensions")?.field(TASKS_EXTENSION));
    declared.map(drop).ok_or_else(|| {
        RpcError::missing_capabilities(&json!({"extensions": {TASKS_EXTENSION: {}}}))
    })
}

pub(super) fn call(request: &Request<'_>, invocation: Invocation<'_>) -> Result<Outcome, Failure> {
    let Invocation { arguments, supervision, .. } = invocation;
    let (entry, context) = (Arc::clone(&supervision.entry), Arc::clone(&supervision.context));
    let durability = &entry.definition.options.durability;
    let wants_task = durability.is_task
        && match demand_extension(request) {
            Err(lacking) if durability.needs_extension => {
                return Err(supervision.refuse(lacking.into()));
            }
            declared => declared.is_ok(),
        };
    let (slot, digest) = match locate(request, &entry, arguments.root(), wants_task) {
        Ok(place) => place,
        Err(error) => return Err(supervision.refuse(error.into())),
    };
    let round = std::mem::take(&mut *lock(&context.round));
    let mut visit = Visit {
        request,
        calls: &request.dispatcher.calls,
        entry: &entry,
        arguments: arguments.root(),
        slot,
        digest,
        wants_task,
        round,
        context: &context,
        admission: Some(supervision),
        has_joined: false,
        own_run: None,
    };
    let outcome = visit.follow();
    visit.dismiss_admission().and(outcome)
}

/// Gives the call's slot, and for a call with a key the digest of its arguments.
fn locate(
    request: &Request<'_>,
    entry: &Entry,
    arguments: Json<'_>,
    wants_task: bool,
) -> Result<(Slot, Option<String>), ToolError> {
    let (caller, tool) = (request.record.caller().map(Caller::id), &entry.definition.name);
    let (name, digest) = match start::key_in(entry, arguments) {
        Some(key) => (digest(&("key", caller, tool, key)), Some(digest(&arguments.canonical()))),
        None if wants_task => (random_name()?, None),
        None => (digest(&("arguments", caller, tool, arguments.canonical())), None),
    };
    Ok((Slot::new(&request.dispatcher.calls.storage, &name), digest))
}

/// One request's part in a durable call.
struct Visit<'v> {
    request: &'v Request<'v>,
    calls: &'v Calls,
    entry: &'v Arc<Entry>,
    arguments: Json<'v>,
    slot: Slot,
    digest: Option<String>,
    /// Whether the client is to get a task, and not a result.
    wants_task: bool,
    /// The answers that the request has brought.
    round: Round,
    context: &'v CallContext,
    /// Holds the request to the tool's time limit, until it runs the handler or begins to wait.
    admission: Option<Supervision>,
    /// Whether it has seen the call unfinished, which makes its ending this request's too.
    has_joined: bool,
    own_run: Option<Arc<Lease>>,
}

enum Step {
    Answer(Outcome),
    /// The record has changed.
    LookAgain,
    Wait(Option<Progress>),
}

impl Visit<'_> {
    fn follow(&mut self) -> Result<Outcome, Failure> {
        // Most keys are new, so claiming without a look saves a trip to the store.
        if !self.entry.definition.options.durability.is_task
            && let Step::Answer(outcome) = self.begin(None)?
        {
            return Ok(outcome);
        }
        let (mut bell, mut progress) = (None, None);
        let until = deadline_after(Instant::now(), self.calls.settings.patience);
        loop {
            let step = match self.calls.find(&self.slot) {
                Ok(found) => self.step(found)?,
                // The work goes on while the store is away.
                Err(error) if self.has_joined && error.is_retryable() => {
                    Step::Wait(progress.take())
                }
                Err(error) => return Err(error.into()),
            };
            match step {
                Step::Answer(outcome) => return Ok(outcome),
                Step::LookAgain => continue,
                Step::Wait(latest) => progress = latest,
            }
            self.dismiss_admission()?;
            let started = Instant::now();
            if started >= until || self.context.is_shutting_down() || self.context.sender.is_gone()
            {
                return Err(self.still_running(progress).into());
            }
            // A run that this request has started reports to it directly.
            if let (Some(Progress { done, total, message }), None) = (&progress, &self.own_run) {
                self.context.progress(*done, *total, message);
            }
            bell.get_or_insert_with(|| Bell::new(&self.calls.storage, self.slot.key()))
                .wait(until - started);
            self.request.record.waited.update(|waited| waited + started.elapsed());
        }
    }

    fn step(&mut self, found: Option<Found>) -> Result<Step, Failure> {
        let Some(mut found) = found else {
            // Only a store that has lost data can do this, and the handler must not run again for it.
            return if self.has_joined {
                Err(recorded::unknown(self.entry).into())
            } else {
                self.begin(None)
            };
        };
        if found.record.digest != self.digest {
            let message = format!(
                "this `{KEY_ARGUMENT}` was used with other arguments; make a new one for a new act"
            );
            return Err(ToolError::conflict(message).into());
        }
        if found.record.is_spent && !self.has_joined {
            return self.begin(Some(&found));
        }
        if self.wants_task && found.record.secret.is_some() {
            return Ok(Step::Answer(self.as_task(found.record)));
        }
        match &found.record.state {
            State::Ended(_) => Ok(Step::Answer(self.collect(found))),
            State::Waiting(_) => self.answer(found),
            State::Running(progress) if !found.has_lapsed => {
                self.has_joined = true;
                Ok(Step::Wait(progress.clone()))
            }
            State::Running(_) if !self.entry.hints().is_idempotent() => {
                self.calls.end(
                    &self.slot,
                    &mut found,
                    Ending::Fault(recorded::unknown(self.entry)),
                )?;
                self.has_joined = true;
                Ok(Step::LookAgain)
            }
            State::Running(_) if self.own_run.is_some() => Err(self.still_running(None).into()),
            State::Running(_) => self.run(Some(&found), found.record.clone()),
        }
    }

    /// Starts the call anew. After a retryable error, its key keeps the steps that had finished.
    fn begin(&mut self, spent: Option<&Found>) -> Result<Step, Failure> {
        let durability = &self.entry.definition.options.durability;
        if let Some(check) = &durability.before_task {
            let supervision = self.supervision(self.round.carried.clone())?;
            let (context, own) =
                (Arc::clone(&supervision.context), start::for_handler(self.entry, self.arguments));
            let arguments =
                Arguments { json: own.root(), whole: None, schema: &self.entry.input.schema };
            let verdict = supervision.run(|_, ctx| check(arguments, ctx)).into_result();
            self.round =
                Round { end: self.round.end, ..std::mem::take(&mut *lock(&context.round)) };
            if self.round.is_open() && !matches!(verdict, Err(Failure::AnsweredElsewhere)) {
                return Ok(Step::Answer(Outcome::Questions(Box::new(std::mem::take(
                    &mut self.round,
                )))));
            }
            verdict?;
        }
        let mut carried = self.round.carried.clone();
        carried.once.extend(spent.into_iter().flat_map(|found| found.record.carried.once.clone()));
        let has_id = self.wants_task || (durability.is_task && durability.is_retry_safe);
        let record = Record {
            tool: self.entry.definition.name.clone(),
            caller: self.request.record.caller().map(|caller| caller.id().to_owned()),
            digest: self.digest.clone(),
            secret: has_id.then(random_name).transpose()?,
            arguments: has_id.then(|| to_text(&self.arguments)),
            carried,
            ..Record::default()
        };
        self.run(spent, record)
    }

    fn run(&mut self, previous: Option<&Found>, record: Record) -> Result<Step, Failure> {
        let run = start::Run {
            request: self.request,
            entry: self.entry,
            arguments: self.arguments,
            slot: &self.slot.clone(),
            previous,
        };
        let (lease, outcome) = if self.entry.definition.options.durability.is_task {
            self.dismiss_admission()?;
            let Some(lease) = run.apart(record, !self.wants_task)? else {
                return Ok(Step::LookAgain);
            };
            let outcome = self.wants_task.then(|| self.as_task(lease.record()));
            (lease, outcome)
        } else {
            self.admission = Some(self.supervision(record.carried.clone())?);
            let Some(ended) = run.here(record, &mut self.admission)? else {
                return Ok(Step::LookAgain);
            };
            ended
        };
        (self.has_joined, self.own_run) = (true, Some(lease));
        // The outcome is in the record, so a reply that is lost costs nothing.
        self.request
            .record
            .is_repeatable
            .set(self.digest.is_some() || self.entry.hints().is_idempotent());
        Ok(outcome.map_or(Step::LookAgain, Step::Answer))
    }

    /// Goes on with a call that waits, if this request has the answers. Otherwise it asks for them.
    fn answer(&mut self, mut found: Found) -> Result<Step, Failure> {
        let brought = &self.round.carried.questions;
        found.record.take_answers(|_, key, digest| {
            brought.get(key).filter(|question| question.digest == digest)?.response.clone()
        });
        if !found.record.has_open_questions() {
            self.round.carried = Carried::default();
            return self.run(Some(&found), found.record.clone());
        }
        let round = recorded::open_round(found.record, &self.request.answerable());
        Ok(Step::Answer(Outcome::Questions(Box::new(Round { end: self.round.end, ..round }))))
    }

    fn collect(&self, mut found: Found) -> Outcome {
        if found.record.is_collected_by_calling()
            && !found.record.is_spent
            && !self.context.sender.is_gone()
        {
            found.record.is_spent = true;
            // If this fails, the next call gets the same result, as it would if this reply were lost.
            let _ = self.calls.save(&self.slot, &mut found);
        }
        // The run's own copy of an error still has its source.
        let own = self.own_run.as_ref().filter(|own| own.run() == found.record.run);
        let is_error =
            matches!(found.record.state, State::Ended(Ending::Error(_) | Ending::Fault(_)));
        let record = own.filter(|_| is_error).map_or(found.record, |own| own.record());
        match record.state {
            State::Ended(ending) => recorded::outcome_of(ending, self.entry),
            _ => Outcome::Error(recorded::unknown(self.entry)),
        }
    }

    fn as_task(&self, record: Record) -> Outcome {
        Outcome::Task(Box::new(Task::new(&self.slot, Arc::clone(self.entry), record)))
    }

    /// The admission's, or a new one, with a round that has `carried`.
    fn supervision(&mut self, carried: Carried) -> Result<Supervision, Failure> {
        let start = || Supervision::start(self.request, self.entry);
        let supervision = self.admission.take().map_or_else(start, Ok)?;
        let (supported, end) = (self.request.answerable(), self.round.end);
        *lock(&supervision.context.round) = Round { supported, carried, end, ..Round::default() };
        Ok(supervision)
    }

    fn dismiss_admission(&mut self) -> Result<(), Failure> {
        self.admission.take().map_or(Ok(()), Supervision::dismiss)
    }

    fn still_running(&self, progress: Option<Progress>) -> ToolError {
        let how_far = progress.map(|progress| format!(" ({progress})")).unwrap_or_default();
        let waited = Duration::from_secs(self.request.record.started.elapsed().as_secs());
        ToolError::timeout(format!(
            "{:?} has not finished after {waited:?}{how_far}. Call it again with the same arguments: \
             that joins the work, or collects its result",
            self.entry.definition
        ))
    }
}
