//! Claims a call's record, runs its handler, and records what that comes to.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::{recorded, replay};
use crate::catalog::Entry;
use crate::dispatch::call::admit::apply_schema;
use crate::dispatch::call::around::around;
use crate::dispatch::call::invocation::Invocation;
use crate::dispatch::call::outcome::Outcome;
use crate::dispatch::call::supervise::{Supervision, context_of};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::event::CallStatus;
use crate::dispatch::request::Request;
use crate::dispatch::{self, memory, reply};
use crate::durable::{Found, Lease, Record, Slot};
use crate::elicitation::{Binding, Round, digest};
use crate::error::{Failure, ToolError};
use crate::handler::{CallContext, Durable, KEY_ARGUMENT, Sender};
use crate::json::{Document, Json, JsonCow};
use crate::threads::{deadline_after, lock};

/// What observers are told in the place of a method, for a run that no request waits for.
const RUN: &str = "tasks/run";

/// Without the key, unless that is one of the handler's own arguments.
pub(super) fn for_handler(entry: &Entry, arguments: Json<'_>) -> JsonCow<'static> {
    JsonCow::Owned(arguments.copy(entry.input.hides_key.then_some(KEY_ARGUMENT)))
}

/// Holds the arguments of a record to today's schema.
pub(super) fn admit_stored(
    request: &Request<'_>,
    entry: &Entry,
    text: &str,
) -> Result<Document<'static>, Failure> {
    let stored = replay::parse(text)?;
    Ok(apply_schema(request, entry, stored.root(), None)?
        .unwrap_or_else(|| stored.root().copy(None)))
}

/// A run that is about to be claimed. Its methods give `None` if the record has changed meanwhile.
pub(super) struct Run<'r> {
    pub(super) request: &'r Request<'r>,
    pub(super) entry: &'r Arc<Entry>,
    pub(super) arguments: Json<'r>,
    pub(super) slot: &'r Slot,
    pub(super) previous: Option<&'r Found>,
}

type Mailbox = Arc<Mutex<Option<Outcome>>>;

/// What a request has of the run that it has started.
pub(super) struct OwnRun {
    pub(super) lease: Arc<Lease>,
    outcome: Mailbox,
    /// For an inline run: whether its outcome can no longer be replaced by another process's verdict.
    pub(super) may_be_told: bool,
    /// When to stop waiting for a task that goes on past its time limit.
    pub(super) late_at: Option<Instant>,
}

impl OwnRun {
    pub(super) fn take_outcome(&self) -> Option<Outcome> {
        lock(&self.outcome).take()
    }
}

impl Run<'_> {
    /// Runs a retry-safe call on its request's thread, under the supervision that it takes.
    pub(super) fn inline(
        self,
        record: Record,
        supervision: &mut Option<Supervision>,
    ) -> Result<Option<OwnRun>, Failure> {
        let (dispatcher, key) = (self.request.dispatcher, self.key(&record));
        let sender = &self.request.record.sender;
        let Some(lease) = dispatcher.calls.claim(self.slot, self.previous, record, sender, None)?
        else {
            return Ok(None);
        };
        let supervision = supervision.take().ok_or(Failure::AnsweredElsewhere)?;
        let context = Arc::clone(&supervision.context);
        let outcome = around(self.invocation(supervision, &lease, key));
        let may_be_told = recorded::close(&outcome, self.entry, &context, dispatcher);
        if let Outcome::Interrupted(late) = &outcome {
            report(dispatcher, &self.record_of_run(), late);
            return Err(Failure::AnsweredElsewhere);
        }
        Ok(Some(OwnRun {
            lease,
            outcome: Arc::new(Mutex::new(Some(outcome))),
            may_be_told,
            late_at: None,
        }))
    }

    /// Starts a task on a thread of its own. If it `streams`, the request gets its progress and logs.
    pub(super) fn spawn(self, record: Record, streams: bool) -> Result<Option<OwnRun>, Failure> {
        let Self { request, entry, slot, .. } = self;
        let (dispatcher, sender) = (Arc::clone(request.dispatcher), &request.record.sender);
        if dispatcher.is_draining() {
            let message = "the server is shutting down, and did not start this call";
            return Err(ToolError::rate_limited(message).into());
        }
        let claim = dispatcher.request_budget.claim();
        let copies = 2 * self.arguments.bytes_as_value();
        memory::reserve(&claim, copies + entry.input.schema.bytes_to_read(self.arguments))?;
        let place = dispatcher.calls.take_place(&entry.definition.name, request.record.caller())?;

        let (mut context, key) = (context_of(request, entry)?, self.key(&record));
        context.sender.sink.take_if(|_| !streams);
        context.deadline =
            entry.definition.options.timeout.map(|own| deadline_after(Instant::now(), own));
        let late_at = context.deadline.filter(|_| key.is_some());
        let (supported, carried) = (request.answerable(), record.carried.clone());
        *lock(&context.round) = Round { supported, carried, ..Round::default() };
        Binding::watch(sender);

        let outcome = Mailbox::default();
        let end = || End {
            entry: Arc::clone(entry),
            run: self.record_of_run(),
            outcome: Arc::clone(&outcome),
        };
        let (at_return, at_deadline, has_key) = (end(), end(), key.is_some());
        let interrupt = move |dispatcher: &Dispatcher, context: &CallContext, error| {
            context
                .durable
                .get()
                .filter(|_| !context.is_shutting_down())
                .inspect(|own| own.lease.leave_place());
            // A key gets the real outcome, however late that is.
            if !has_key {
                at_deadline.finish(dispatcher, context, Outcome::Error(error));
            }
        };
        let mut supervision = Supervision::with_context(&dispatcher, entry, context, interrupt)?;
        supervision.hold(&claim)?;

        let Some(lease) =
            dispatcher.calls.claim(slot, self.previous, record, sender, Some(place))?
        else {
            return Ok(None);
        };
        if entry.hints().is_idempotent() {
            lease.allow_moving();
        }
        let (context, invocation) =
            (Arc::clone(&supervision.context), self.invocation(supervision, &lease, key));
        let (own_context, own_lease) = (Arc::clone(&context), Arc::clone(&lease));
        let job = Box::new(move || {
            #[cfg(feature = "tracing")]
            let _entered = at_return.run.span.clone().entered();
            let outcome = around(invocation);
            drop(claim);
            own_lease.leave_place();
            match outcome {
                Outcome::Interrupted(late) if has_key => {
                    at_return.finish(&dispatcher, &own_context, *late);
                }
                // The time limit may have come before the lease was there to be closed.
                Outcome::Interrupted(late) if !own_context.has_run.load(Relaxed) => {
                    recorded::close(&late, &at_return.entry, &own_context, &dispatcher);
                }
                Outcome::Interrupted(_) => {}
                outcome => at_return.finish(&dispatcher, &own_context, outcome),
            }
        });
        if request.dispatcher.workers.run(job).is_err() {
            recorded::close(
                &Outcome::Error(ToolError::out_of_threads()),
                entry,
                &context,
                request.dispatcher,
            );
        }
        Ok(Some(OwnRun { lease, outcome, may_be_told: false, late_at }))
    }

    /// The slot stands for the server, the caller, the tool and the client's key.
    fn key(&self, record: &Record) -> Option<String> {
        record.digest.as_ref().map(|arguments| digest(&(self.slot.key(), arguments)))
    }

    fn invocation(
        &self,
        supervision: Supervision,
        lease: &Arc<Lease>,
        key: Option<String>,
    ) -> Invocation<'static> {
        let (hints, middleware) =
            (self.entry.hints(), &self.request.dispatcher.settings.middleware);
        supervision.context.durable.get_or_init(|| Durable {
            lease: Arc::clone(lease),
            key,
            is_task: self.entry.definition.options.durability.is_task,
            may_write_again: hints.is_idempotent() && !hints.is_read_only(),
            result: (!middleware.is_empty()).then(Mutex::default),
        });
        Invocation {
            arguments: for_handler(self.entry, self.arguments),
            uri: None,
            supervision,
            recorded: None,
        }
    }

    fn record_of_run(&self) -> dispatch::record::Record<'static> {
        let of_request = self.request.record;
        dispatch::record::Record {
            method: RUN.into(),
            name: Some(self.entry.definition.name.clone().into()),
            sender: Cow::Owned(Sender {
                caller: of_request.caller().cloned(),
                ..Sender::default()
            }),
            #[cfg(feature = "tracing")]
            span: dispatch::trace::open_run(of_request, RUN, self.entry),
            entry: Arc::clone(self.entry).into(),
            ..of_request.detached()
        }
    }
}

/// What it takes to end the run of a task.
struct End {
    entry: Arc<Entry>,
    run: dispatch::record::Record<'static>,
    outcome: Mailbox,
}

impl End {
    /// A run that a shutdown has cut short is left for another process to judge.
    fn finish(self, dispatcher: &Dispatcher, context: &CallContext, outcome: Outcome) {
        let Some(Durable { lease, .. }) = context.durable.get() else { return };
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
        recorded::close(&outcome, &self.entry, context, dispatcher);
        *mailbox = Some(outcome);
    }
}

fn report(dispatcher: &Dispatcher, run: &dispatch::record::Record<'_>, outcome: &Outcome) {
    let (status, error) = match outcome {
        Outcome::Error(error) => (CallStatus::Failed, Some(error)),
        Outcome::Questions(_) => (CallStatus::InputRequired, None),
        _ => (CallStatus::Ok, None),
    };
    #[cfg(feature = "tracing")]
    error.inspect(|error| dispatch::trace::failed(run, error.code()));
    reply::report_apart(dispatcher, run, status, error);
}
