//! Claims a call's record, runs its handler, and records what that comes to.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::recorded;
use crate::access::Caller;
use crate::catalog::Entry;
use crate::dispatch::call::around::around;
use crate::dispatch::call::invocation::Invocation;
use crate::dispatch::call::outcome::Outcome;
use crate::dispatch::call::supervise::{Supervision, context_of};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::event::CallStatus;
use crate::dispatch::request::Request;
use crate::dispatch::{self, memory, reply};
use crate::durable::{Found, Lease, Record, Slot};
use crate::elicitation::Round;
use crate::error::{Failure, ToolError};
use crate::handler::{CallContext, Durable, KEY_ARGUMENT, Sender};
use crate::json::{Json, JsonCow};
use crate::threads::{deadline_after, lock};

/// What observers are told in the place of a method, for a run that no request waits for.
const RUN: &str = "tasks/run";

pub(super) fn key_in<'a>(entry: &Entry, arguments: Json<'a>) -> Option<&'a str> {
    arguments
        .get(KEY_ARGUMENT)
        .filter(|_| entry.definition.options.durability.is_retry_safe)?
        .as_str()
}

/// Without the key, unless that is one of the handler's own arguments.
pub(super) fn for_handler(entry: &Entry, arguments: Json<'_>) -> JsonCow<'static> {
    JsonCow::Owned(arguments.copy(entry.input.hides_key.then_some(KEY_ARGUMENT)))
}

/// A run that is about to be claimed. Its methods give `None` if the record has changed meanwhile.
pub(super) struct Run<'r> {
    pub(super) request: &'r Request<'r>,
    pub(super) entry: &'r Arc<Entry>,
    pub(super) arguments: Json<'r>,
    pub(super) slot: &'r Slot,
    pub(super) previous: Option<&'r Found>,
}

/// The outcome is absent unless the store has it, since only then may a client be told.
type Ended = (Arc<Lease>, Option<Outcome>);

impl Run<'_> {
    /// Runs a retry-safe call on its request's thread, under the supervision that it takes.
    pub(super) fn here(
        self,
        record: Record,
        supervision: &mut Option<Supervision>,
    ) -> Result<Option<Ended>, Failure> {
        let dispatcher = self.request.dispatcher;
        let Some(lease) = dispatcher.calls.claim(self.slot, self.previous, record, None)? else {
            return Ok(None);
        };
        let supervision = supervision.take().ok_or(Failure::AnsweredElsewhere)?;
        let outcome = around(self.invocation(supervision, &lease, true));
        let is_recorded = recorded::close(&lease, &outcome, dispatcher);
        if let Outcome::Interrupted(late) = &outcome {
            report(dispatcher, &self.record_of_run(), late);
            return Err(Failure::AnsweredElsewhere);
        }
        Ok(Some((lease, is_recorded.then_some(outcome))))
    }

    /// Starts a task on a thread of its own. If it `streams`, the request gets its progress and logs.
    pub(super) fn apart(
        self,
        record: Record,
        streams: bool,
    ) -> Result<Option<Arc<Lease>>, Failure> {
        let Self { request, entry, slot, .. } = self;
        let dispatcher = Arc::clone(request.dispatcher);
        if dispatcher.is_draining() {
            let message = "the server is shutting down, and did not start this call";
            return Err(ToolError::rate_limited(message).into());
        }
        let claim = dispatcher.request_budget.claim();
        let copies = 2 * self.arguments.bytes_as_value();
        memory::reserve(&claim, copies + entry.input.schema.bytes_to_read(self.arguments))?;
        let place = dispatcher.calls.take_place(slot, request.record.caller().map(Caller::id))?;

        let mut context = context_of(request, entry)?;
        context.sender.sink.take_if(|_| !streams);
        context.deadline =
            entry.definition.options.timeout.map(|own| deadline_after(Instant::now(), own));
        let (supported, carried) = (request.answerable(), record.carried.clone());
        *lock(&context.round) = Round { supported, carried, ..Round::default() };
        let (own, same) = (self.record_of_run(), self.record_of_run());
        let mut supervision = Supervision::with_context(
            &dispatcher,
            entry,
            context,
            move |dispatcher, context, error| {
                finish(dispatcher, context, &same, &Outcome::Error(error));
            },
        )?;
        supervision.hold(&claim)?;

        let Some(lease) = dispatcher.calls.claim(slot, self.previous, record, Some(place))? else {
            return Ok(None);
        };
        if entry.hints().is_idempotent() {
            lease.allow_moving();
        }
        let (context, invocation) =
            (Arc::clone(&supervision.context), self.invocation(supervision, &lease, false));
        let job = Box::new(move || {
            #[cfg(feature = "tracing")]
            let _entered = own.span.clone().entered();
            let outcome = around(invocation);
            drop(claim);
            if !matches!(outcome, Outcome::Questions(_)) {
                context.durable.get().inspect(|durable| durable.lease.leave_place());
            }
            if !matches!(outcome, Outcome::Interrupted(_)) {
                finish(&dispatcher, &context, &own, &outcome);
            }
        });
        if request.dispatcher.workers.run(job).is_err() {
            recorded::close(
                &lease,
                &Outcome::Error(ToolError::out_of_threads()),
                request.dispatcher,
            );
        }
        Ok(Some(lease))
    }

    fn invocation(
        &self,
        supervision: Supervision,
        lease: &Arc<Lease>,
        outlasts_deadline: bool,
    ) -> Invocation<'static> {
        let key = key_in(self.entry, self.arguments).map(str::to_owned);
        supervision.context.durable.get_or_init(|| Durable {
            lease: Arc::clone(lease),
            key,
            outlasts_deadline,
        });
        Invocation { arguments: for_handler(self.entry, self.arguments), uri: None, supervision }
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

/// Ends the run of a task. One that a shutdown has cut short is left for another process to judge.
fn finish(
    dispatcher: &Dispatcher,
    context: &CallContext,
    run: &dispatch::record::Record<'_>,
    outcome: &Outcome,
) {
    let Some(Durable { lease, .. }) = context.durable.get() else { return };
    if context.saw_cancellation.load(Relaxed) && context.is_shutting_down() {
        lease.give_up();
    }
    if lease.is_lost() {
        let why = "the task was cancelled, or left to another process";
        return report(dispatcher, run, &Outcome::Error(why.into()));
    }
    report(dispatcher, run, outcome);
    recorded::close(lease, outcome, dispatcher);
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
