//! A task that a client asks for by its id.

use std::sync::Arc;

use super::start::{Run, admit_stored};
use super::{recorded, replay};
use crate::catalog::Entry;
use crate::dispatch::call::outcome::Outcome;
use crate::dispatch::request::Request;
use crate::dispatch::{access, memory};
use crate::durable::{Ending, Found, Record, Slot, State};
use crate::elicitation::Round;
use crate::error::{ErrorCode, Failure, ToolError};
use crate::handler::Kind;
use crate::json::Json;
use crate::jsonrpc::RpcError;
use crate::text::quoted;

/// A task as it was at one moment.
pub(in crate::dispatch) struct Task {
    pub(in crate::dispatch) id: String,
    pub(super) entry: Arc<Entry>,
    pub(super) record: Record,
    /// Says that an idempotency key has led to a task that had ended.
    pub(super) notice: Option<String>,
}

/// A task whose questions or result its client may see.
pub(in crate::dispatch) struct Delivery {
    pub(super) task: Task,
    /// For one that has completed: what the middleware has made of its result.
    pub(super) outcome: Option<Outcome>,
}

/// A task whose record may be changed.
struct Opened {
    slot: Slot,
    entry: Arc<Entry>,
    found: Found,
}

impl Task {
    pub(super) fn new(slot: &Slot, entry: &Arc<Entry>, record: Record) -> Self {
        Self { id: slot.task_id(record.secret()), entry: Arc::clone(entry), record, notice: None }
    }

    /// If it has lost its process, this request runs it again or ends it.
    pub(in crate::dispatch) fn get(request: &Request<'_>, id: &str) -> Result<Self, Failure> {
        Opened::recovered(request, id).map(|task| task.into_task(id))
    }

    /// Changes nothing, and says whether it has lapsed.
    pub(in crate::dispatch) fn peek(
        request: &Request<'_>,
        id: &str,
    ) -> Result<(Self, bool), Failure> {
        Opened::new(request, id)
            .map(|task| (task.found.has_lapsed, task.into_task(id)))
            .map(|(lapsed, task)| (task, lapsed))
    }

    pub(in crate::dispatch) fn deliver(self, request: &Request<'_>) -> Result<Delivery, Failure> {
        let is_waiting = matches!(self.record.state, State::Waiting(_));
        if !is_waiting
            && !matches!(self.record.state, State::Ended(Ending::Output { .. } | Ending::Error(_)))
        {
            return Ok(Delivery { task: self, outcome: None });
        }
        let outcome = match replay::deliver(
            request,
            &self.entry,
            self.record.clone(),
            (None, &Round::default()),
        )? {
            Outcome::Questions(_) if is_waiting => None,
            Outcome::Error(error) if is_waiting => return Err(error.into()),
            Outcome::Output(_) if is_waiting => {
                return Err(ToolError::forbidden("middleware withholds the task").into());
            }
            Outcome::Questions(_) => {
                let why = "middleware asks a new question, which a task that has ended cannot; look at `is_replay()`";
                return Err(ToolError::opaque(why).into());
            }
            Outcome::Error(error) => {
                Some(Outcome::Error(request.dispatcher.settings.as_shown(&error).into_owned()))
            }
            outcome => Some(outcome),
        };
        Ok(Delivery { task: self, outcome })
    }

    /// Answers to questions that are not open are ignored. With the last one, the task goes on here.
    pub(in crate::dispatch) fn update(
        request: &Request<'_>,
        id: &str,
        responses: Json<'_>,
    ) -> Result<(), Failure> {
        memory::reserve(request.claim, 2 * responses.bytes_as_value())?;
        loop {
            let mut task = Opened::recovered(request, id)?;
            let record = &mut task.found.record;
            if !record.take_answers(|shown, _, _| responses.field(shown).map(Json::to_value)) {
                return Ok(());
            }
            let is_written = if record.has_open_questions() {
                request.dispatcher.calls.save(&task.slot, &mut task.found)?
            } else {
                task.resume(request)?
            };
            if is_written {
                return Ok(());
            }
        }
    }

    pub(in crate::dispatch) fn cancel(request: &Request<'_>, id: &str) -> Result<(), Failure> {
        loop {
            let mut task = Opened::new(request, id)?;
            if matches!(task.found.record.state, State::Ended(_))
                || task.end(request, Ending::Cancelled)?
            {
                return Ok(());
            }
        }
    }

    pub(in crate::dispatch) fn has_ended(&self) -> bool {
        matches!(self.record.state, State::Ended(_))
    }
}

impl Opened {
    /// Another caller's task, and one of a tool that is hidden, are like one that does not exist.
    fn new(request: &Request<'_>, id: &str) -> Result<Self, Failure> {
        let task = request.dispatcher.calls.find_task(id, request.record.caller())?.and_then(
            |(slot, found)| {
                let entry = request
                    .catalog
                    .get(Kind::Tool, &found.record.tool)
                    .filter(|entry| request.exists()(entry))?;
                // Of a retry-safe call that is no task, only the key may find the record.
                let has_id = found.record.secret.is_some() || found.record.digest.is_none();
                has_id.then(|| Self { slot, entry: Arc::clone(entry), found })
            },
        );
        let task = task.ok_or_else(|| {
            RpcError::invalid_params(format!("unknown task {}; it may have expired", quoted(id)))
        })?;
        access::authorize(request, &task.entry, None)?;
        task.found.record.headers.check(&request.record.sender)?;
        Ok(task)
    }

    fn recovered(request: &Request<'_>, id: &str) -> Result<Self, Failure> {
        loop {
            let mut task = Self::new(request, id)?;
            let attempt = match task.found.record.state {
                _ if !task.found.has_lapsed => return Ok(task),
                State::Waiting(_) => {
                    let error = ToolError::timeout("the task's question was not answered in time");
                    task.end(request, Ending::Fault(error))
                }
                _ if recorded::may_run_again(&task.found.record, &task.entry) => {
                    task.resume(request)
                }
                _ => task.end(request, Ending::Fault(recorded::unknown(&task.entry))),
            };
            match attempt {
                Ok(_) => {}
                // There is no room for it now, and a later request will try again.
                Err(Failure::Busy(_)) => return Ok(task),
                Err(Failure::Call(error)) if error.code() == ErrorCode::RateLimited => {
                    return Ok(task);
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Runs it here, for this request's caller. Its arguments are held to today's schema.
    fn resume(&mut self, request: &Request<'_>) -> Result<bool, Failure> {
        let text = self.found.record.arguments.clone().unwrap_or_default();
        let stored = match admit_stored(request, &self.entry, &text) {
            Err(Failure::Call(error)) => return self.end(request, Ending::Error(error)),
            stored => stored?,
        };
        let run = Run {
            request,
            entry: &self.entry,
            arguments: stored.root(),
            slot: &self.slot,
            previous: Some(&self.found),
        };
        Ok(run.spawn(self.found.record.clone(), false)?.is_some())
    }

    fn end(&mut self, request: &Request<'_>, ending: Ending) -> Result<bool, Failure> {
        Ok(request.dispatcher.calls.end(&self.slot, &mut self.found, ending)?)
    }

    fn into_task(self, id: &str) -> Task {
        Task { id: id.to_owned(), entry: self.entry, record: self.found.record, notice: None }
    }
}
