//! Claims a call's record, runs its handler, and records what that comes to.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{recorded, replay};
use crate::catalog::Entry;
use crate::dispatch::call::admit::apply_schema;
use crate::dispatch::call::{Invocation, Outcome, Supervision, context_of};
use crate::dispatch::{CallStatus, Dispatcher, Inbound, Request, memory, reply};
use crate::error::{Failure, ToolError};
use crate::extensions::durable::owner::Durable;
use crate::extensions::durable::{
    Calls, Durability, Found, KEY_ARGUMENT, Lease, Record, RecordKey, State,
};
use crate::extensions::elicitation::{Binding, Capability, Round, around, digest};
use crate::handler::{CallContext, Sender};
use crate::json::{Document, Json, JsonCow};
use crate::threads::{deadline_after, lock};

/// What observers are told in the place of a method, for a run that no request waits for.
const RUN: &str = "tasks/run";

/// Without the key, unless that is one of the handler's own arguments.
pub(crate) fn for_handler(entry: &Entry, arguments: Json<'_>) -> JsonCow<'static> {
    JsonCow::Owned(arguments.copy(Durability::of(entry).hides_key.then_some(KEY_ARGUMENT)))
}

/// Holds the arguments of a record to today's schema.
pub(crate) fn check_stored(
    request: &Request<'_>,
    entry: &Entry,
    text: &str,
) -> Result<Document<'static>, Failure> {
    let stored = replay::parse(text)?;
    Ok(apply_schema(request, entry, stored.root(), None)?
        .unwrap_or_else(|| stored.root().copy(None)))
}

/// A run that is about to be claimed. Its methods give `None` if the record has changed meanwhile.
pub(crate) struct Run<'r> {
    pub(crate) request: &'r Request<'r>,
    pub(crate) entry: &'r Arc<Entry>,
    pub(crate) arguments: Json<'r>,
    pub(crate) record_key: &'r RecordKey,
    pub(crate) previous: Option<&'r Found>,
}

type Mailbox = Arc<Mutex<Option<Outcome>>>;

/// What a request has of the run that it has started.
pub(crate) struct OwnRun {
    pub(crate) lease: Arc<Lease>,
    outcome: Mailbox,
    /// For an inline run: whether its outcome can no longer be replaced by another process's verdict.
    pub(crate) may_be_told: bool,
    /// When to stop waiting for a task that goes on past its time limit.
    pub(crate) late_at: Option<Instant>,
}

impl OwnRun {
    pub(crate) fn take_outcome(&self) -> Option<Outcome> {
        lock(&self.outcome).take()
    }
}

impl Run<'_> {
    /// Runs a retry-safe call on its request's thread, under the supervision that it takes.
    pub(crate) fn inline(
        self,
        record: Record,
        supervision: &mut Option<Supervision>,
    ) -> Result<Option<OwnRun>, Failure> {
        let (dispatcher, key) = (self.request.dispatcher, self.key(&record));
        let sender = &self.request.inbound.sender;
        let lease =
            Calls::of(dispatcher).claim(self.record_key, self.previous, record, sender, None)?;
        let Some(lease) = lease else { return Ok(None) };
        let supervision = supervision.take().ok_or(Failure::AnsweredElsewhere)?;
        let context = Arc::clone(&supervision.context);
        let outcome = around(self.invocation(supervision, &lease, key));
        let may_be_told = recorded::close(&outcome, &context, dispatcher);
        if let Outcome::Interrupted(late) = &outcome {
            report(dispatcher, &self.as_message(), late);
            return Err(Failure::AnsweredElsewhere);
        }
        let outcome = Mailbox::new(Some(outcome).into());
        Ok(Some(OwnRun { lease, outcome, may_be_told, late_at: None }))
    }

    /// Starts a task on a thread of its own. If it `streams`, the request gets its progress and logs.
    pub(crate) fn spawn(self, record: Record, streams: bool) -> Result<Option<OwnRun>, Failure> {
        let Self { request, entry, record_key, .. } = self;
        let (dispatcher, sender) = (Arc::clone(request.dispatcher), &request.inbound.sender);
        if dispatcher.is_draining() {
            let message = "the server is shutting down, and did not start this call";
            return Err(ToolError::rate_limited(message).into());
        }
        let claim = dispatcher.request_budget.claim();
        let copies = 2 * self.arguments.bytes_as_value();
        memory::reserve(&claim, copies + entry.input.schema.bytes_to_read(self.arguments))?;
        let calls = Calls::of(request.dispatcher);
        let permit = calls.permits.take(&entry.definition.name, request.inbound.caller())?;

        let (mut context, key) = (context_of(request, entry)?, self.key(&record));
        context.sender.sink.take_if(|_| !streams);
        context.deadline =
            entry.definition.options.timeout.map(|own| deadline_after(Instant::now(), own));
        let late_at = context.deadline.filter(|_| key.is_some());
        let (supported, carried) = (Capability::answerable_by(request), record.carried.clone());
        context.begin_round(Round { supported, carried, ..Round::default() });
        Binding::watch(sender);

        let outcome = Mailbox::default();
        let end = || End { run: self.as_message(), outcome: Arc::clone(&outcome) };
        let (at_return, at_deadline, has_key) = (end(), end(), key.is_some());
        let interrupt = move |dispatcher: &Dispatcher, context: &CallContext, error| {
            Durable::of(context)
                .filter(|_| !context.is_shutting_down())
                .inspect(|own| own.lease.release_permit());
            // A key gets the real outcome, however late that is.
            if !has_key {
                at_deadline.finish(dispatcher, context, Outcome::Error(error));
            }
        };
        let mut supervision = Supervision::with_context(&dispatcher, entry, context, interrupt)?;
        supervision.hold(&claim)?;

        let lease = calls.claim(record_key, self.previous, record, sender, Some(permit))?;
        let Some(lease) = lease else { return Ok(None) };
        if entry.hints().is_idempotent() {
            lease.allow_moving();
        }
        let (context, invocation) =
            (Arc::clone(&supervision.context), self.invocation(supervision, &lease, key));
        let (own_context, own_lease) = (Arc::clone(&context), Arc::clone(&lease));
        let job = Box::new(move || {
            let _entered = at_return.run.enter_scope();
            let outcome = around(invocation);
            drop(claim);
            own_lease.release_permit();
            match outcome {
                Outcome::Interrupted(late) if has_key => {
                    at_return.finish(&dispatcher, &own_context, *late);
                }
                // The time limit may have come before the lease was there to be closed.
                Outcome::Interrupted(late) if !own_context.acts.has_run.load(Relaxed) => {
                    recorded::close(&late, &own_context, &dispatcher);
                }
                Outcome::Interrupted(_) => {}
                outcome => at_return.finish(&dispatcher, &own_context, outcome),
            }
        });
        if request.dispatcher.workers.run(job).is_err() {
            let outcome = Outcome::Error(ToolError::out_of_threads());
            recorded::close(&outcome, &context, request.dispatcher);
        }
        Ok(Some(OwnRun { lease, outcome, may_be_told: false, late_at }))
    }

    /// The record key stands for the server, the caller, the tool and the client's key.
    fn key(&self, record: &Record) -> Option<String> {
        record.digest.as_ref().map(|arguments| digest(&(self.record_key.as_str(), arguments)))
    }

    fn invocation(
        &self,
        supervision: Supervision,
        lease: &Arc<Lease>,
        key: Option<String>,
    ) -> Invocation<'static> {
        let hints = self.entry.hints();
        let durable = Durable {
            lease: Arc::clone(lease),
            key,
            is_task: Durability::of(self.entry).is_task,
            is_resumed: self
                .previous
                .is_some_and(|found| !matches!(found.record.state, State::Ended(_))),
            may_write_again: hints.is_idempotent() && !hints.is_read_only(),
            result: Mutex::default(),
        };
        durable.take_over(&supervision.context);
        Invocation::new(for_handler(self.entry, self.arguments), supervision)
    }

    /// The run as observers see it.
    fn as_message(&self) -> Inbound<'static> {
        let of_request = self.request.inbound;
        let mut run = Inbound {
            method: RUN.into(),
            name: Some(self.entry.definition.name.clone().into()),
            sender: Cow::Owned(Sender {
                caller: of_request.caller().cloned(),
                ..Sender::default()
            }),
            entry: Arc::clone(self.entry).into(),
            ..of_request.detached()
        };
        if run.scope.is_some() {
            let dispatcher = self.request.dispatcher;
            dispatcher.observers.began(&dispatcher.catalog, &mut run, None);
        }
        run
    }
}

/// What it takes to end the run of a task.
struct End {
    run: Inbound<'static>,
    outcome: Mailbox,
}

impl End {
    /// A run that a shutdown has cut short is left for another process to judge.
    fn finish(self, dispatcher: &Dispatcher, context: &CallContext, outcome: Outcome) {
        let Some(Durable { lease, .. }) = Durable::of(context) else { return };
        if context.saw_cancellation.load(Relaxed) && context.is_shutting_down() {
            lease.give_up();
        }
        if lease.is_lost() {
            let why = "the task was cancelled, or left to another process";
            return report(dispatcher, &self.run, &Outcome::Error(why.into()));
        }
        report(dispatcher, &self.run, &outcome);
        // Held while the record is closed, so that a request which sees that finds the outcome here.
        let mut mailbox = lock(&self.outcome);
        recorded::close(&outcome, context, dispatcher);
        *mailbox = Some(outcome);
    }
}

fn report(dispatcher: &Dispatcher, run: &Inbound<'_>, outcome: &Outcome) {
    let (status, error) = match outcome {
        Outcome::Error(error) => (CallStatus::Failed, Some(error)),
        Outcome::Interim(_) => (CallStatus::InputRequired, None),
        _ => (CallStatus::Ok, None),
    };
    reply::report_apart(dispatcher, run, status, error);
}
