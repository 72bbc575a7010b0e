//! The one place where a message ends: its reply is sent, and the observers are told.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::dispatcher::Dispatcher;
use super::envelope::name_field;
use super::event::CallStatus;
use super::observers::Report;
use super::record::Record;
use crate::error::{ErrorCode, Failure, ToolError};
use crate::handler::{Reply, ReplyKind};
use crate::json::JsonWriter;
use crate::jsonrpc::{self, RpcError, write_reply};
use crate::protocol::{Content, meta};
use crate::text::fit_for_log;

/// Writes a whole reply around the members of a result.
pub(super) fn write_result(
    dispatcher: &Dispatcher,
    record: &Record<'_>,
    result_type: &str,
    out: &mut JsonWriter,
    members: impl FnOnce(&mut JsonWriter),
) {
    write_result_with_meta(dispatcher, record, (result_type, &Map::new()), out, members);
}

/// The same, with the entries of `_meta` that a handler has given.
pub(super) fn write_result_with_meta(
    dispatcher: &Dispatcher,
    record: &Record<'_>,
    (result_type, given): (&str, &Map<String, Value>),
    out: &mut JsonWriter,
    members: impl FnOnce(&mut JsonWriter),
) {
    write_reply(record.id.as_ref(), "result", out, |result| {
        members(result);
        result.member("resultType", result_type).key("_meta").object(|extra| {
            extra.key(meta::SERVER_INFO).raw(&dispatcher.server_info);
            for (key, value) in given.iter().filter(|(key, _)| *key != meta::SERVER_INFO) {
                extra.escaped_key(key).value(value);
            }
        });
    });
}

/// The members of a failed tool's result.
pub(super) fn write_tool_error(
    error: &ToolError,
    notice: Option<&String>,
    result: &mut JsonWriter,
) {
    let texts = [error.to_string(), error.policy_as_json()].into_iter().chain(notice.cloned());
    result.member("content", &texts.map(Content::text).collect::<Vec<_>>());
    result.key("structuredContent").object(|structured| {
        structured.member("error", error);
    });
    result.member("isError", &true);
}

/// Claims the memory for a reply, which a client may take its time over.
pub(super) fn reserve(
    dispatcher: &Dispatcher,
    record: &Record<'_>,
    size: usize,
) -> Result<(), ToolError> {
    let budget = &dispatcher.reply_budget;
    if budget.charge_for(size) == 0
        || record.reply_claim.get_or_init(|| Arc::new(budget.claim())).grow_to(size)
    {
        return Ok(());
    }
    let is_repeatable = record.is_repeatable.get();
    let caution = if is_repeatable { "" } else { "; the call has taken effect" };
    let message =
        format!("the result of {size} bytes was not sent, since {}{caution}", budget.refusal());
    Err(ToolError::rate_limited(message).retryable(is_repeatable))
}

/// Ends a message on its own thread. After a success, `out` holds the reply if there is one.
pub(super) fn send(
    dispatcher: &Dispatcher,
    record: &Record<'_>,
    result: Result<CallStatus, Failure>,
    out: &mut JsonWriter,
) {
    let ending = Ending { dispatcher, record, is_early: false };
    match result {
        Ok(status) if record.id.is_none() => {
            ending.deliver(out, ReplyKind::Nothing, status, None);
        }
        Ok(status) => ending.succeed(status, out),
        Err(Failure::Protocol(error)) if record.id.is_some() => {
            ending.refuse(&error, ReplyKind::Refused(error.code), out);
        }
        Err(Failure::Protocol(error) | Failure::Malformed(error)) => {
            ending.refuse(&error, ReplyKind::Malformed, out);
        }
        Err(Failure::Call(error)) => {
            ending.fail(&error, ReplyKind::Failed(&error), CallStatus::Failed, out);
        }
        // That status tells observers that the client has invented the name.
        Err(Failure::UnknownAndLimited(error)) => {
            ending.fail(&error, ReplyKind::Failed(&error), CallStatus::ProtocolError, out);
        }
        Err(Failure::Busy(reason)) => {
            ending.refuse(&RpcError::new(jsonrpc::INVALID_REQUEST, reason), ReplyKind::Busy, out);
        }
        Err(Failure::MissingScopes(scopes)) => {
            let error =
                ToolError::forbidden(format!("this needs the scopes: {}", scopes.join(" ")));
            ending.fail(
                &error,
                ReplyKind::MissingScopes(&scopes, record.caller()),
                CallStatus::Failed,
                out,
            );
        }
        Err(Failure::AnsweredElsewhere) => {}
    }
}

/// Fails a call from another thread, while its own is still in the handler.
pub(super) fn send_early(dispatcher: &Dispatcher, record: &Record<'_>, error: &ToolError) {
    let ending = Ending { dispatcher, record, is_early: true };
    ending.fail(error, ReplyKind::Failed(error), CallStatus::Failed, &mut JsonWriter::default());
}

/// Tells the observers of what ends apart from any reply: a subscription, or a durable call's run.
pub(super) fn report_apart(
    dispatcher: &Dispatcher,
    record: &Record<'_>,
    status: CallStatus,
    error: Option<&ToolError>,
) {
    #[cfg(feature = "metrics")]
    dispatcher.metrics.ended(record, error);
    error.inspect(|error| log(dispatcher, record, error));
    if !dispatcher.observers.is_empty() {
        dispatcher.observers.tell_later(report(record, status, error));
    }
}

/// A resource is named by its template, since the variables in a URI are arguments.
pub(super) fn log(dispatcher: &Dispatcher, record: &Record<'_>, error: &ToolError) {
    #[cfg(feature = "tracing")]
    let _entered = record.span.enter();
    let subject = || match record.entry.get() {
        Some(entry) => format!("{:?}", entry.definition),
        None => fit_for_log(&record.method).into_owned(),
    };
    dispatcher.observers.log(&subject, error);
}

struct Ending<'e> {
    dispatcher: &'e Dispatcher,
    record: &'e Record<'e>,
    is_early: bool,
}

impl Ending<'_> {
    fn succeed(&self, status: CallStatus, out: &mut JsonWriter) {
        match reserve(self.dispatcher, self.record, out.as_bytes().len()) {
            Ok(()) => self.deliver(out, ReplyKind::Success, status, None),
            Err(error) => {
                *out = JsonWriter::default();
                self.fail(&error, ReplyKind::Failed(&error), CallStatus::Failed, out);
            }
        }
    }

    fn refuse(&self, error: &RpcError, kind: ReplyKind<'_>, out: &mut JsonWriter) {
        error.write(self.record.id.as_ref(), out);
        #[cfg(feature = "tracing")]
        super::trace::refused(self.record, error.code);
        #[cfg(feature = "metrics")]
        self.dispatcher.metrics.refused(self.record, error.code);
        let reported = ToolError::invalid_input(error.message.clone());
        self.deliver(out, kind, CallStatus::ProtocolError, Some(&reported));
    }

    /// A tool fails in a result, which the model reads. Anything else fails in a JSON-RPC error.
    fn fail(
        &self,
        error: &ToolError,
        kind: ReplyKind<'_>,
        status: CallStatus,
        out: &mut JsonWriter,
    ) {
        let (record, shown) = (self.record, self.dispatcher.settings.as_shown(error));
        log(self.dispatcher, record, error);
        if record.method == "tools/call" {
            write_result(self.dispatcher, record, "complete", out, |result| {
                write_tool_error(&shown, record.notice.get(), result);
            });
        } else {
            let text = shown.to_string();
            let reply = match error.code() {
                ErrorCode::NotFound if record.method == "resources/read" => {
                    record.resource_not_found(text)
                }
                ErrorCode::NotFound | ErrorCode::InvalidInput => RpcError::invalid_params(text),
                _ => RpcError::new(jsonrpc::INTERNAL_ERROR, text),
            };
            reply.with("error", &*shown).write(record.id.as_ref(), out);
        }
        #[cfg(feature = "tracing")]
        super::trace::failed(record, error.code());
        #[cfg(feature = "metrics")]
        self.dispatcher.metrics.ended(record, Some(error));
        self.deliver(out, kind, status, Some(error));
    }

    fn deliver(
        &self,
        out: &JsonWriter,
        kind: ReplyKind<'_>,
        status: CallStatus,
        error: Option<&ToolError>,
    ) {
        let Self { dispatcher, record, is_early } = *self;
        #[cfg(feature = "metrics")]
        if error.is_none() {
            dispatcher.metrics.ended(record, None);
        }
        let Some(sink) = &record.sender.sink else { return };
        let reply = Reply {
            bytes: out.as_bytes(),
            kind,
            revision: record.negotiated.revision,
            claim: record.reply_claim.get().cloned(),
            is_early,
        };
        if dispatcher.observers.is_empty() {
            return sink.reply(&reply);
        }
        let report = report(record, status, error);
        if is_early || sink.shares_its_thread() {
            // Queued first, so that it comes before the report of the client's next message.
            dispatcher.observers.tell_later(report);
            sink.reply(&reply);
        } else {
            sink.reply(&reply);
            dispatcher.observers.tell_now(&report);
        }
    }
}

fn report(record: &Record<'_>, status: CallStatus, error: Option<&ToolError>) -> Report {
    // The id of a task is a secret of its client.
    let name = record.name.as_deref().filter(|_| name_field(&record.method) != Some("taskId"));
    Report {
        method: fit_for_log(&record.method).into_owned(),
        name: name.map(|name| fit_for_log(name).into_owned()),
        status,
        duration: record.started.elapsed(),
        error: error.cloned(),
        caller: record.caller().cloned(),
        #[cfg(feature = "tracing")]
        span: record.span.clone(),
    }
}
