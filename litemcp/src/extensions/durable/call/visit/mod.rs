//! `tools/call` of a task or a retry-safe tool: finds the call's record, and does what that calls for.

mod collect;
mod launch;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;

use super::address::{Address, By};
use super::start::OwnRun;
use super::{recorded, replay};
use crate::catalog::Entry;
use crate::dispatch::Request;
use crate::dispatch::call::run::Adapter;
use crate::dispatch::call::{Invocation, Outcome, Supervision};
use crate::error::{ErrorCode, Failure, ToolError};
use crate::extensions::durable::methods::demand_extension;
use crate::extensions::durable::{
    Calls, Durability, Ending, Found, KEY_ARGUMENT, Progress, RESUME_ARGUMENT, Record, State, Task,
};
use crate::extensions::elicitation::{Binding, Carried, Round, digest};
use crate::extensions::store::Waiter;
use crate::handler::CallContext;
use crate::json::{Document, Json};
use crate::threads::deadline_after;

pub(crate) fn call(
    request: &Request<'_>,
    Invocation { arguments, supervision, .. }: Invocation<'_>,
) -> Result<Outcome, Failure> {
    let (entry, context) = (Arc::clone(&supervision.entry), Arc::clone(&supervision.context));
    let durability = Durability::of(&entry);
    let resumed = arguments.root().get(RESUME_ARGUMENT).filter(|_| durability.can_be_resumed());
    let own_arguments = resumed.map(|_| arguments.root().copy(Some(RESUME_ARGUMENT)));
    let arguments = own_arguments.as_ref().map_or(arguments.root(), Document::root);
    // Models fill in an optional text with a blank.
    let resumed = resumed.and_then(Json::as_str).map(str::trim).filter(|id| !id.is_empty());
    let round = std::mem::take(&mut *context.round());

    let located = wants_task(request, &entry).and_then(|wants_task| {
        let id = round.carried.task.as_deref().or(resumed);
        Ok((wants_task, Address::of(request, &entry, arguments, (id, wants_task))?))
    });
    let (wants_task, address) = match located {
        Ok(both) => both,
        Err(failure) => return Err(supervision.refuse(failure)),
    };
    Binding::watch(&request.inbound.sender);
    let mut visit = Visit {
        request,
        calls: Calls::of(request.dispatcher),
        entry: &entry,
        arguments,
        has_id: resumed.is_some() || round.carried.task.is_some(),
        address,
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

/// Whether the client is to get a task, and not a result. It fails if the tool cannot be served.
fn wants_task(request: &Request<'_>, entry: &Entry) -> Result<bool, Failure> {
    let durability = Durability::of(entry);
    if let Some(why) = &Calls::of(request.dispatcher).unfit_for_keys
        && durability.is_retry_safe
        && !request.inbound.sender.is_test
    {
        return Err(
            ToolError::internal(format!("{:?} cannot be served: {why}", entry.definition)).into()
        );
    }
    match demand_extension(request) {
        Err(lacking) if durability.needs_extension => Err(lacking.into()),
        declared => Ok(durability.is_task && declared.is_ok()),
    }
}

/// One request's part in a durable call.
struct Visit<'v> {
    request: &'v Request<'v>,
    calls: &'v Calls,
    entry: &'v Arc<Entry>,
    arguments: Json<'v>,
    address: Address,
    /// Whether the client has come with a task's id, and so means no new run.
    has_id: bool,
    wants_task: bool,
    /// The answers that the request has brought.
    round: Round,
    context: &'v CallContext,
    /// Holds the request to the tool's time limit, until it runs the handler or begins to wait.
    admission: Option<Supervision>,
    /// Whether it has seen the call unfinished, which makes its ending this request's too.
    has_joined: bool,
    own_run: Option<OwnRun>,
}

enum Step {
    Answer(Outcome),
    /// The record has changed.
    LookAgain,
    Wait(Waiting),
}

/// What is known of a call that is running.
#[derive(Default)]
struct Waiting {
    progress: Option<Progress>,
    /// Present for a task.
    id: Option<String>,
}

impl Visit<'_> {
    fn follow(&mut self) -> Result<Outcome, Failure> {
        // Most keys are new, so claiming without a look saves a trip to the store.
        if !self.is_task() || matches!(self.address.by, By::Chance) {
            match self.begin(None) {
                Ok(Step::Answer(outcome)) => return Ok(outcome),
                // A key that has a record needs no room.
                Err(Failure::Call(error))
                    if error.code() == ErrorCode::RateLimited && !self.is_task() => {}
                step => drop(step?),
            }
        }
        let (mut waiter, mut known) = (None, Waiting::default());
        let until = deadline_after(Instant::now(), self.calls.settings.patience);
        loop {
            let step = match self.address.find(self.request, self.entry) {
                Ok(found) => self.step(found)?,
                // The work goes on while the store is away.
                Err(error) if self.has_joined && error.is_retryable() => {
                    let id = known
                        .id
                        .take()
                        .or_else(|| self.id_of(&self.own_run.as_ref()?.lease.record()));
                    Step::Wait(Waiting { progress: known.progress.take(), id })
                }
                Err(error) => return Err(error.into()),
            };
            match step {
                Step::Answer(outcome) => return Ok(outcome),
                Step::LookAgain => continue,
                Step::Wait(latest) => known = latest,
            }
            self.dismiss_admission()?;
            let (now, sender) = (Instant::now(), &self.context.sender);
            let until = self
                .own_run
                .as_ref()
                .and_then(|own| own.late_at)
                .map_or(until, |late| late.min(until));
            if let Some(id) = known.id.as_ref().filter(|_| sender.has_cancelled()) {
                Task::cancel(self.request, id)?;
                return Err(recorded::cancelled().into());
            }
            if now >= until || self.context.is_shutting_down() || sender.is_gone() {
                return Err(self.still_running(known).into());
            }
            // A run that this request has started reports to it directly.
            if let (Some(Progress { done, total, message }), None) =
                (&known.progress, &self.own_run)
            {
                self.context.progress(*done, *total, message);
            }
            waiter
                .get_or_insert_with(|| {
                    Waiter::new(&self.calls.storage, self.address.record_key.as_str())
                })
                .wait(until - now);
            self.request.inbound.waited.update(|waited| waited + now.elapsed());
        }
    }

    fn step(&mut self, found: Option<Found>) -> Result<Step, Failure> {
        let Some(mut found) = found else {
            return match (self.has_joined, self.has_id) {
                // Only a store that has lost data can do this, and the handler must not run again for it.
                (true, _) => Err(recorded::unknown(self.entry).into()),
                (false, true) => Err(ToolError::not_found(format!(
                    "`{RESUME_ARGUMENT}` names no task of this tool; it may have expired. Leave it out to start a new task"
                ))
                .into()),
                (false, false) => self.begin(None),
            };
        };
        if matches!(self.address.by, By::Arguments) {
            return self.meet_equal_call(&found);
        }
        let key = self.address.digest();
        if key.is_some() && found.record.is_refusal && self.own_run.is_none() {
            return self.begin(Some(&found));
        }
        found.record.headers.check(&self.context.sender)?;
        if key.is_some_and(|digest| found.record.digest.as_ref() != Some(digest)) {
            let message = format!(
                "this `{KEY_ARGUMENT}` was used with other arguments; make a new one for a new action"
            );
            return Err(ToolError::conflict(message).into());
        }
        if let Some(known) =
            self.digest_of_task(&found.record).filter(|_| key.is_none() && self.has_id)
        {
            let own = self.digest_of(self.arguments);
            if own.split('.').next() != known.split('.').next() {
                let message = format!(
                    "this `{RESUME_ARGUMENT}` names a task with other arguments; send those again, or leave it out to start a new task"
                );
                return Err(ToolError::conflict(message).into());
            } else if own != known {
                // A model repeats the id as it asks for the next page, which is a new task.
                self.address = Address::of(self.request, self.entry, self.arguments, (None, true))?;
                self.has_id = false;
                return self.begin(None);
            }
        }
        if key.is_some() && found.record.is_spent && !self.has_joined {
            return self.begin(Some(&found));
        }
        if self.wants_task && found.record.secret.is_some() {
            return Ok(Step::Answer(self.as_task(found.record)));
        }
        match &found.record.state {
            State::Ended(_) => self.collect(found).map(Step::Answer),
            State::Waiting(_) => self.answer(found),
            State::Running(progress) if !found.has_lapsed => {
                self.has_joined = true;
                Ok(Step::Wait(Waiting {
                    progress: progress.clone(),
                    id: self.id_of(&found.record),
                }))
            }
            State::Running(_) if !recorded::may_run_again(&found.record, self.entry) => {
                let ending = Ending::Fault(recorded::unknown(self.entry));
                self.calls.end(&self.address.record_key, &mut found, ending)?;
                self.has_joined = true;
                Ok(Step::LookAgain)
            }
            State::Running(_) if self.own_run.is_some() => {
                let refusal = self.own_run.as_ref().and_then(OwnRun::take_outcome);
                let waiting = Waiting { progress: None, id: self.id_of(&found.record) };
                refusal.map(Step::Answer).ok_or_else(|| self.still_running(waiting).into())
            }
            State::Running(_) => self.run(Some(&found), found.record.clone()),
        }
    }

    /// Equal arguments may mean a retry or a new act. So until its result has been collected, the client must say.
    fn meet_equal_call(&mut self, found: &Found) -> Result<Step, Failure> {
        let is_unanswered = found.has_lapsed && matches!(found.record.state, State::Waiting(_));
        if found.record.is_spent || is_unanswered {
            self.calls.keep_collected(found)?;
            return self.begin(Some(found));
        }
        found.record.headers.check(&self.context.sender)?;
        let id = self.address.record_key.task_id(found.record.secret());
        let error = ToolError::conflict(format!(
            "{:?} was started with these arguments, and its result has not been collected. Call it again with the \
             same arguments and \"{RESUME_ARGUMENT}\": \"{id}\" to get that result",
            self.entry.definition
        ));
        Err(error.with_details(json!({RESUME_ARGUMENT: id})).into())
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
        self.deliver(found.record).map(Step::Answer)
    }

    /// A record of an earlier version has no digest, and its arguments only until it ends.
    fn digest_of_task(&self, record: &Record) -> Option<String> {
        let of_stored =
            || Some(self.digest_of(replay::parse(record.arguments.as_ref()?).ok()?.root()));
        record.task_digest.clone().or_else(of_stored)
    }

    /// That of the handler's arguments. If the call names a page, a dot and the digest of that follow.
    fn digest_of(&self, arguments: Json<'_>) -> String {
        let (all, name) = (
            self.entry.input.schema.without_defaults(arguments),
            self.entry.adapter().map(Adapter::argument),
        );
        let page = name
            .and_then(|name| all.root().get(name)?.as_str())
            .filter(|page| !page.trim().is_empty());
        let own = digest(&all.root().copy(name).root().canonical());
        page.into_iter().fold(own, |own, page| format!("{own}.{}", digest(&page)))
    }

    fn is_task(&self) -> bool {
        Durability::of(self.entry).is_task
    }

    fn id_of(&self, record: &Record) -> Option<String> {
        match &self.address.by {
            By::Id(id) => Some(id.clone()),
            _ => self.is_task().then(|| self.address.record_key.task_id(record.secret())),
        }
    }

    fn dismiss_admission(&mut self) -> Result<(), Failure> {
        self.admission.take().map_or(Ok(()), Supervision::dismiss)
    }

    fn still_running(&self, Waiting { progress, id }: Waiting) -> ToolError {
        let how_far = progress.map(|progress| format!(" ({progress})")).unwrap_or_default();
        let waited = Duration::from_secs(self.request.inbound.started.elapsed().as_secs());
        let with_id = id
            .as_ref()
            .map(|id| format!(" and \"{RESUME_ARGUMENT}\": \"{id}\""))
            .unwrap_or_default();
        let error = ToolError::timeout(format!(
            "{:?} has not finished after {waited:?}{how_far}. Call it again with the same arguments{with_id}: \
             that joins the work, or collects its result",
            self.entry.definition
        ));
        id.into_iter().fold(error, |error, id| error.with_details(json!({RESUME_ARGUMENT: id})))
    }
}
