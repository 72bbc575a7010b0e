//! A task in the form of the extension.

use super::task::Delivery;
use super::{Ending, Record, State, Task};
use crate::dispatch::call::encode::write_tool_output;
use crate::dispatch::call::{Interim, Outcome, Target};
use crate::dispatch::reply::write_tool_error;
use crate::dispatch::{CallStatus, Request, reply};
use crate::error::Failure;
use crate::handler::{Output, Payload};
use crate::json::{InOrder, JsonWriter};
use crate::jsonrpc::{INTERNAL_ERROR, RpcError};
use crate::text::date::iso_8601;

impl Task {
    /// Its status, and a message with it.
    pub(crate) fn status(&self) -> (&'static str, Option<String>) {
        match &self.record.state {
            State::Running(progress) => ("working", progress.as_ref().map(ToString::to_string)),
            State::Waiting(open) => {
                let keys: Vec<_> = open.keys().map(String::as_str).collect();
                ("input_required", Some(format!("waiting for: {}", keys.join(", "))))
            }
            State::Ended(Ending::Output { .. } | Ending::Error(_)) => ("completed", None),
            State::Ended(Ending::Fault(error)) => ("failed", Some(error.message().to_owned())),
            State::Ended(Ending::Lacking(_)) => {
                ("failed", Some("the client cannot answer its question".to_owned()))
            }
            State::Ended(Ending::Cancelled) => ("cancelled", None),
        }
    }

    pub(crate) fn write_summary(&self, out: &mut JsonWriter) {
        let (Record { created, updated, lifetime_ms, .. }, (status, message)) =
            (&self.record, self.status());
        let age = updated.saturating_sub(*created);
        out.member("taskId", &self.id)
            .member("status", status)
            .optional("statusMessage", self.notice.as_ref().or(message.as_ref()));
        out.member("createdAt", &iso_8601(*created)).member("lastUpdatedAt", &iso_8601(*updated));
        // A task that has been long at work is asked for less often.
        out.member("ttlMs", &age.saturating_add(*lifetime_ms))
            .member("pollIntervalMs", &(age / 10).clamp(250, 5000));
    }
}

impl Interim for Task {
    fn encode(
        self: Box<Self>,
        request: &Request<'_>,
        _: &Target<'_>,
        out: &mut JsonWriter,
    ) -> Result<CallStatus, Failure> {
        reply::write_result(request.dispatcher, request.inbound, "task", out, |result| {
            self.write_summary(result);
        });
        Ok(CallStatus::Ok)
    }
}

impl Delivery {
    /// The task with its questions, result or error.
    pub(crate) fn write(self, out: &mut JsonWriter) {
        self.task.write_summary(out);
        match self.task.record.state {
            State::Running(_) | State::Ended(Ending::Cancelled) => {}
            State::Waiting(open) => {
                out.key("inputRequests").object(|requests| {
                    for (shown, asked) in &open {
                        requests.escaped_key(shown).value(&InOrder(&asked.request));
                    }
                });
            }
            State::Ended(Ending::Fault(error)) => {
                let error = RpcError::new(INTERNAL_ERROR, error.to_string()).with("error", &error);
                out.key("error").object(|members| error.write_members(members));
            }
            State::Ended(Ending::Lacking(required)) => {
                out.key("error").object(|members| {
                    RpcError::missing_capabilities(&required).write_members(members);
                });
            }
            State::Ended(_) => {
                out.key("result").object(|result| {
                    if let Some(Outcome::Output(Output { payload, .. })) = &self.outcome
                        && let Payload::Tool { structured, content, meta } = payload
                    {
                        write_tool_output(structured.as_ref(), content, &self.task.entry, result);
                        result.optional("_meta", Some(meta).filter(|meta| !meta.is_empty()));
                    } else if let Some(Outcome::Error(error)) = &self.outcome {
                        write_tool_error(error, None, result);
                    }
                    result.member("resultType", "complete");
                });
            }
        }
    }
}
