//! Puts questions into the pipeline: resumes a call's round, and suspends the call while one is open.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};

use super::steps::REMEDIES;
use super::{Binding, Capability, Round, Seal, Spent, conversation};
use crate::catalog::Entry;
use crate::dispatch::call::run::is_suspension;
use crate::dispatch::call::{self, Invocation, Layer, Onward, Outcome, Supervision};
use crate::dispatch::{CallStatus, Dispatcher, Fault};
use crate::error::{Failure, ToolError};
use crate::extensions::store::Storage;
use crate::handler::CallContext;
use crate::protocol::LATEST_VERSION;
use crate::text::quoted;

/// What the builder sets. Its methods document the fields.
pub(crate) struct Settings {
    pub(crate) seal: Seal,
    pub(crate) max_stored_bytes_per_caller: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seal: Seal::default(), max_stored_bytes_per_caller: 128 << 20 }
    }
}

impl Seal {
    pub(crate) fn of(dispatcher: &Dispatcher) -> &Self {
        dispatcher.extensions.get_or_insert_with(Self::default)
    }
}

pub(crate) fn install(dispatcher: &mut Dispatcher, mut settings: Settings) {
    let storage = Storage::of(dispatcher);
    storage.limit_each_caller(settings.max_stored_bytes_per_caller);
    settings.seal.share(storage.is_shared().then(|| Arc::clone(storage)));
    dispatcher.extensions.insert(settings.seal);
    dispatcher.add_layer(&Resume);
}

/// It comes after the layer that runs further rounds. A definition's own layer takes its place.
pub(crate) fn install_innermost(dispatcher: &mut Dispatcher) {
    dispatcher.add_layer(&RunRound);
}

/// The error of a call whose question has got no answer.
pub(crate) fn not_asked(why: &str) -> ToolError {
    format!("the user could not be asked, and nothing was confirmed: {why}").into()
}

struct Resume;

impl Layer for Resume {
    fn call(&self, invocation: Invocation<'_>, onward: Onward<'_>) -> Result<Outcome, Failure> {
        let request = onward.request;
        let supported = Capability::answerable_by(request);
        let round = match conversation::resume(request, onward.target) {
            Ok(round) => Round { supported, ..round },
            Err(failure) => return Err(invocation.supervision.refuse(failure)),
        };
        if !round.supported.is_empty() {
            Binding::watch(&request.inbound.sender);
        }
        // Most calls have no use for a round, and an empty one is made when it is needed.
        if !round.supported.is_empty() || round.carried.conversation.is_some() {
            invocation.supervision.context.begin_round(round);
        }
        let mut outcome = onward.run(invocation)?;
        if request.inbound.negotiated.is_older() && outcome.interim::<Round>().is_some() {
            let why = format!(
                "this call has to ask a question, which needs a client that speaks MCP {LATEST_VERSION}"
            );
            let cause = "clients of older revisions are asked only with `legacy_sessions()`, \
                and replicas need the same `request_state_secrets`";
            return Err(not_asked(&why).with_source(cause).into());
        }
        Ok(outcome)
    }
}

struct RunRound;

impl Layer for RunRound {
    fn call(&self, invocation: Invocation<'_>, onward: Onward<'_>) -> Result<Outcome, Failure> {
        if let Some(own) = onward.target.entry.definition.options.hooks.first::<dyn Layer>() {
            return own.call(invocation, onward);
        }
        let context = Arc::clone(&invocation.supervision.context);
        let take = |_| Spent::take(onward.request, onward.target.entry, &context.round());
        let spent = match onward.request.param("requestState").map_or(Ok(None), take) {
            Ok(spent) => spent,
            Err(error) => return Err(invocation.supervision.refuse(error.into())),
        };
        let outcome = with_questions(onward.run(invocation)?, &context);
        report_steps(onward.request.dispatcher, onward.target.entry, &context);
        if let Some(spent) = spent {
            spent.settle(&outcome, &context);
        }
        Ok(outcome)
    }
}

/// Runs one round. If a question is left open, its outcome is the [`Round`].
pub(crate) fn around(invocation: Invocation<'_>) -> Outcome {
    let Supervision { dispatcher, entry, context, .. } = &invocation.supervision;
    let (dispatcher, entry, context) = (dispatcher.clone(), entry.clone(), context.clone());
    let outcome = with_questions(call::around(invocation), &context);
    report_steps(&dispatcher, &entry, &context);
    if let Outcome::Output(_) = outcome {
        context.keep_committed_steps();
    }
    outcome
}

fn with_questions(outcome: Outcome, context: &CallContext) -> Outcome {
    match outcome {
        Outcome::Interrupted(late) => Outcome::Interrupted(with_questions(*late, context).into()),
        Outcome::Error(error) if is_suspension(&error) => {
            Outcome::Interim(Box::new(context.round().clone()))
        }
        outcome => outcome,
    }
}

/// Tells the author of a handler's first step within a transaction, since a rollback may be rare.
fn report_steps(dispatcher: &Dispatcher, entry: &Entry, context: &CallContext) {
    let first = || context.round().carried.in_transaction.first().map(|key| quoted(key));
    let Some(key) = context.acts.has_step.load(Relaxed).then(first).flatten() else { return };
    entry.definition.options.extensions.get_or_insert_with(Once::new).call_once(|| {
        let subject = format!("remembering the step {key} of {:?}", entry.definition);
        let why = "it has run within a transaction, so after a rollback the next run fails there";
        let error = ToolError::internal(format!("{why}. {REMEDIES}"));
        let status = Some(CallStatus::Failed);
        dispatcher.observers.fault(&Fault { status, ..Fault::new(&subject, &error) });
    });
}
