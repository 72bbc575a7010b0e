//! A task that a client asks for by its id.

use std::sync::Arc;

use super::call::start::{Run, check_stored};
use super::call::{recorded, replay};
use super::{Calls, Ending, Found, Record, RecordKey, State};
use crate::catalog::Entry;
use crate::dispatch::call::Outcome;
use crate::dispatch::{Request, access, memory};
use crate::error::{ErrorCode, Failure, ToolError};
use crate::handler::Kind;
use crate::json::Json;
use crate::jsonrpc::RpcError;
use crate::text::quoted;

/// A task as it was at one moment.
pub(crate) struct Task {
    pub(crate) id: String,
    pub(crate) entry: Arc<Entry>,
    pub(crate) record: Record,
    /// Says that an idempotency key has led to a task that had ended.
    pub(crate) notice: Option<String>,
}

/// A task whose questions or result its client may see.
pub(crate) struct Delivery {
    pub(crate) task: Task,
    /// For one that has completed: what the middleware has made of its result.
    pub(crate) outcome: Option<Outcome>,
}

/// A task whose record may be changed.
struct Opened {
    record_key: RecordKey,
    entry: Arc<Entry>,
    found: Found,
}

impl Task {
    pub(crate) fn new(record_key: &RecordKey, entry: &Arc<Entry>, record: Record) -> Self {
        let id = record_key.task_id(record.secret());
        Self { id, entry: Arc::clone(entry), record, notice: None }
    }

    /// If it has lost its process, this request runs it again or ends it.
    pub(crate) fn get(request: &Request<'_>, id: &str) -> Result<Self, Failure> {
        Opened::recovered(request, id).map(|task| task.into_task(id))
    }

    /// Changes nothing, and says whether it has lapsed.
    pub(crate) fn peek(request: &Request<'_>, id: &str) -> Result<(Self, bool), Failure> {
        let task = Opened::new(request, id)?;
        let has_lapsed = task.found.has_lapsed;
        Ok((task.into_task(id), has_lapsed))
    }

    pub(crate) fn deliver(self, request: &Request<'_>) -> Result<Delivery, Failure> {
        let is_waiting = matches!(self.record.state, State::Waiting(_));
        if !is_waiting
            && !matches!(self.record.state, State::Ended(Ending::Output { .. } | Ending::Error(_)))
        {
            return Ok(Delivery { task: self, outcome: None });
        }
        let outcome = match replay::deliver(request, &self.entry, self.record.clone(), None)? {
            Outcome::Interim(_) if is_waiting => None,
            Outcome::Error(error) if is_waiting => return Err(error.into()),
            Outcome::Output(_) if is_waiting => {
                return Err(ToolError::forbidden("middleware withholds the task").into());
            }
            Outcome::Interim(_) => {
                let why = "middleware asks a new question, which a task that has ended cannot; look at `is_replay()`";
                return Err(ToolError::opaque(why).into());
            }
            Outcome::Error(mut error) => {
                // The client retries with a new task, which would act again unless it has a key.
                let may_start_anew = self.record.digest.is_some()
                    || self.entry.hints().is_idempotent()
                    || matches!(&self.record.state, State::Ended(Ending::Error(own)) if own.is_retryable());
                if !may_start_anew {
                    error = error.retryable(false);
                }
                Some(Outcome::Error(request.dispatcher.settings.as_shown(&error).into_owned()))
            }
            outcome => Some(outcome),
        };
        Ok(Delivery { task: self, outcome })
    }

    /// Answers to questions that are not open are ignored. With the last one, the task goes on here.
    pub(crate) fn update(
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
                Calls::of(request.dispatcher).save(&task.record_key, &mut task.found)?
            } else {
                task.resume(request)?
            };
            if is_written {
                return Ok(());
            }
        }
    }

    pub(crate) fn cancel(request: &Request<'_>, id: &str) -> Result<(), Failure> {
        loop {
            let mut task = Opened::new(request, id)?;
            if matches!(task.found.record.state, State::Ended(_))
                || task.end(request, Ending::Cancelled)?
            {
                return Ok(());
            }
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        matches!(self.record.state, State::Ended(_))
    }
}

impl Opened {
    /// Another caller's task, and one of a tool that is hidden, are like one that does not exist.
    fn new(request: &Request<'_>, id: &str) -> Result<Self, Failure> {
        let task = Calls::of(request.dispatcher).find_task(id, request.inbound.caller())?.and_then(
            |(record_key, found)| {
                let entry = request
                    .catalog
                    .get(Kind::Tool, &found.record.tool)
                    .filter(|entry| request.exists()(entry))?;
                // Of a retry-safe call that is no task, only the key may find the record.
                let has_id = found.record.secret.is_some() || found.record.digest.is_none();
                has_id.then(|| Self { record_key, entry: Arc::clone(entry), found })
            },
        );
        let task = task.ok_or_else(|| {
            RpcError::invalid_params(format!("unknown task {}; it may have expired", quoted(id)))
        })?;
        access::authorize(request, &task.entry, None)?;
        task.found.record.headers.check(&request.inbound.sender)?;
        Ok(task)
    }

    fn recovered(request: &Request<'_>, id: &str) -> Result<Self, Failure> {
        let mut has_tried = false;
        loop {
            let mut task = Self::new(request, id)?;
            let attempt = match task.found.record.state {
                _ if !task.found.has_lapsed || has_tried => return Ok(task),
                State::Waiting(_) => {
                    let error = ToolError::timeout("the task's question was not answered in time");
                    task.end(request, Ending::Fault(error))
                }
                _ if recorded::may_run_again(&task.found.record, &task.entry) => {
                    task.check_access(request)?;
                    task.resume(request)
                }
                _ => task.end(request, Ending::Fault(recorded::unknown(&task.entry))),
            };
            match attempt {
                Ok(has_written) => has_tried = has_written,
                // There is no room for it now, and a later request will try again.
                Err(Failure::Busy(_)) => return Ok(task),
                Err(Failure::Call(error)) if error.code() == ErrorCode::RateLimited => {
                    return Ok(task);
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Fails if middleware has refused its last run, and would refuse this request too.
    fn check_access(&self, request: &Request<'_>) -> Result<(), Failure> {
        if !self.found.record.is_refusal {
            return Ok(());
        }
        match replay::deliver(request, &self.entry, self.found.record.clone(), None)? {
            Outcome::Error(error) => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Runs it here, for this request's caller. Its arguments are held to today's schema.
    fn resume(&mut self, request: &Request<'_>) -> Result<bool, Failure> {
        let text = self.found.record.arguments.clone().unwrap_or_default();
        let stored = match check_stored(request, &self.entry, &text) {
            Err(Failure::Call(error)) => return self.end(request, Ending::Error(error)),
            stored => stored?,
        };
        let run = Run {
            request,
            entry: &self.entry,
            arguments: stored.root(),
            record_key: &self.record_key,
            previous: Some(&self.found),
        };
        Ok(run.spawn(self.found.record.clone(), false)?.is_some())
    }

    fn end(&mut self, request: &Request<'_>, ending: Ending) -> Result<bool, Failure> {
        Ok(Calls::of(request.dispatcher).end(&self.record_key, &mut self.found, ending)?)
    }

    fn into_task(self, id: &str) -> Task {
        Task { id: id.to_owned(), entry: self.entry, record: self.found.record, notice: None }
    }
}
