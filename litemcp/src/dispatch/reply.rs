//! The one place where a message ends: its reply is sent, and the observers are told.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::dispatcher::Dispatcher;
use super::inbound::Inbound;
use super::observer::Ended;
use super::status::CallStatus;
use crate::error::{ErrorCode, Failure, ToolError};
use crate::handler::{Reply, ReplyKind};
use crate::json::JsonWriter;
use crate::jsonrpc::{self, RpcError, write_reply};
use crate::protocol::{Content, Revision, meta};

/// Writes a whole reply around the members of a result.
pub(crate) fn write_result(
    dispatcher: &Dispatcher,
    inbound: &Inbound<'_>,
    result_type: &str,
    out: &mut JsonWriter,
    members: impl FnOnce(&mut JsonWriter),
) {
    write_result_with_meta(dispatcher, inbound, (result_type, &Map::new()), out, members);
}

/// The same, with the entries of `_meta` that a handler has given.
pub(crate) fn write_result_with_meta(
    dispatcher: &Dispatcher,
    inbound: &Inbound<'_>,
    (result_type, given): (&str, &Map<String, Value>),
    out: &mut JsonWriter,
    members: impl FnOnce(&mut JsonWriter),
) {
    write_reply(inbound.id.as_ref(), "result", out, |result| {
        members(result);
        end_result(dispatcher, result_type, given, result);
    });
}

#[inline(never)]
fn end_result(
    dispatcher: &Dispatcher,
    result_type: &str,
    given: &Map<String, Value>,
    result: &mut JsonWriter,
) {
    result.member("resultType", result_type).key("_meta").object(|extra| {
        extra.key(meta::SERVER_INFO).raw(&dispatcher.server_info);
        for (key, value) in given.iter().filter(|(key, _)| *key != meta::SERVER_INFO) {
            extra.escaped_key(key).value(value);
        }
    });
}

/// The members of a failed tool's result. `inbound` is absent for the result that a task holds.
#[cold]
pub(crate) fn write_tool_error(
    error: &ToolError,
    inbound: Option<&Inbound<'_>>,
    result: &mut JsonWriter,
) {
    let revision = inbound.map_or(Revision::July2026, |inbound| inbound.negotiated.revision);
    // Each block is sent once. An image stays a block, since a structured value would show it as Base64.
    let hides_text = inbound.is_some_and(|inbound| inbound.hides_text_of_errors.get());
    let mut copy = error.clone();
    let (structured, blocks): (_, Vec<_>) = std::mem::take(copy.blocks_mut())
        .into_iter()
        .partition(|block| hides_text && block["type"] == "text");
    *copy.blocks_mut() = structured;
    result.key("content").array(|content| {
        content
            .value(&Content::text(error.to_string()))
            .value(&Content::text(error.policy_as_json()));
        Content::write_kept(&blocks, revision, content);
        inbound
            .and_then(|inbound| inbound.notice.get())
            .inspect(|notice| _ = content.value(&Content::text(*notice)));
    });
    result.key("structuredContent").object(|structured| {
        structured.member("error", &copy);
    });
    result.member("isError", &true);
}

/// Claims the memory for a reply, which a client may take its time over.
pub(crate) fn reserve(
    dispatcher: &Dispatcher,
    inbound: &Inbound<'_>,
    size: usize,
) -> Result<(), ToolError> {
    let (budget, is_repeatable) = (&dispatcher.reply_budget, inbound.is_repeatable.get());
    let caution = if is_repeatable { "" } else { "; the call has taken effect" };
    if let Some(limit) = exceeded_line_limit(dispatcher, inbound, size) {
        return Err(ToolError::invalid_input(format!(
            "the reply has {size} bytes or more, and a line may have {limit} (`max_line_bytes`); \
             ask for less, with a narrower query or a smaller page{caution}"
        )));
    }
    if budget.charge_for(size) == 0
        || inbound.reply_claim.get_or_init(|| Arc::new(budget.claim())).grow_to(size)
    {
        return Ok(());
    }
    let message =
        format!("the result of {size} bytes was not sent, since {}{caution}", budget.refusal());
    Err(ToolError::rate_limited(message).retryable(is_repeatable))
}

fn exceeded_line_limit(
    dispatcher: &Dispatcher,
    inbound: &Inbound<'_>,
    size: usize,
) -> Option<usize> {
    let limit = dispatcher.settings.max_line_bytes;
    (size >= limit && inbound.sender.is_session()).then_some(limit)
}

/// Ends a message on its own thread. After a success, `out` holds the reply if there is one.
pub(crate) fn send(
    dispatcher: &Dispatcher,
    inbound: &Inbound<'_>,
    result: Result<CallStatus, Failure>,
    out: &mut JsonWriter,
) {
    let ending = Ending { dispatcher, inbound, is_early: false };
    match result {
        Ok(status) if inbound.id.is_none() => {
            ending.deliver(out, ReplyKind::Nothing, status, None, None);
        }
        Ok(status) => ending.succeed(status, out),
        Err(Failure::Protocol(error)) if inbound.id.is_some() => {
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
                ReplyKind::MissingScopes(&scopes, inbound.caller()),
                CallStatus::Failed,
                out,
            );
        }
        Err(Failure::AnsweredElsewhere) => {}
    }
}

/// Fails a call from another thread, while its own is still in the handler.
pub(crate) fn send_early(dispatcher: &Dispatcher, inbound: &Inbound<'_>, error: &ToolError) {
    let ending = Ending { dispatcher, inbound, is_early: true };
    ending.fail(error, ReplyKind::Failed(error), CallStatus::Failed, &mut JsonWriter::default());
}

/// Tells the observers of what ends apart from any reply, such as a subscription.
pub(crate) fn report_apart(
    dispatcher: &Dispatcher,
    inbound: &Inbound<'_>,
    status: CallStatus,
    error: Option<&ToolError>,
) {
    let ended = Ended { inbound, status, error, code: None, has_time: false };
    dispatcher.observers.ended(&ended, &|| {});
}

struct Ending<'e> {
    dispatcher: &'e Dispatcher,
    inbound: &'e Inbound<'e>,
    is_early: bool,
}

impl Ending<'_> {
    fn succeed(&self, status: CallStatus, out: &mut JsonWriter) {
        match reserve(self.dispatcher, self.inbound, out.as_bytes().len()) {
            Ok(()) => self.deliver(out, ReplyKind::Success, status, None, None),
            Err(error) => {
                *out = JsonWriter::default();
                self.fail(&error, ReplyKind::Failed(&error), CallStatus::Failed, out);
            }
        }
    }

    fn refuse(&self, error: &RpcError, kind: ReplyKind<'_>, out: &mut JsonWriter) {
        error.write(self.inbound.id.as_ref(), out);
        let cause = if matches!(kind, ReplyKind::Busy) {
            ErrorCode::RateLimited
        } else {
            ErrorCode::InvalidInput
        };
        let reported = ToolError::new(cause, error.message.clone());
        self.deliver(out, kind, CallStatus::ProtocolError, Some(&reported), Some(error.code));
    }

    fn fail(
        &self,
        error: &ToolError,
        kind: ReplyKind<'_>,
        status: CallStatus,
        out: &mut JsonWriter,
    ) {
        let shown = self.dispatcher.settings.as_shown(error);
        let mut code = self.write_failure(&shown, out);
        if let Some(limit) =
            exceeded_line_limit(self.dispatcher, self.inbound, out.as_bytes().len())
        {
            let notice = format!(
                "the rest was left out, since a line may have {limit} bytes (`max_line_bytes`)"
            );
            *out = JsonWriter::default();
            code = self.write_failure(&shown.abridged(&notice), out);
        }
        self.deliver(out, kind, status, Some(error), code);
    }

    /// A tool fails in a result, which the model reads. Anything else fails in a JSON-RPC error, whose
    /// code this returns.
    #[cold]
    fn write_failure(&self, error: &ToolError, out: &mut JsonWriter) -> Option<i32> {
        let inbound = self.inbound;
        if inbound.method == "tools/call" {
            write_result(self.dispatcher, inbound, "complete", out, |result| {
                write_tool_error(error, Some(inbound), result);
            });
            return None;
        }
        let text = error.to_string();
        let reply = match error.code() {
            ErrorCode::NotFound if inbound.method == "resources/read" => {
                inbound.resource_not_found(text)
            }
            ErrorCode::NotFound | ErrorCode::InvalidInput => RpcError::invalid_params(text),
            _ => RpcError::new(jsonrpc::INTERNAL_ERROR, text),
        };
        let code = reply.code;
        reply.with("error", error).write(inbound.id.as_ref(), out);
        Some(code)
    }

    fn deliver(
        &self,
        out: &JsonWriter,
        kind: ReplyKind<'_>,
        status: CallStatus,
        error: Option<&ToolError>,
        code: Option<i32>,
    ) {
        let Self { dispatcher, inbound, is_early } = *self;
        let sink = inbound.sender.sink.as_deref();
        let line = out.on_one_line();
        let reply = Reply {
            bytes: &line,
            kind,
            revision: inbound.negotiated.revision,
            claim: inbound.reply_claim.get().cloned(),
            is_early,
        };
        let has_time = !is_early && sink.is_some_and(|sink| !sink.shares_its_thread());
        let ended = Ended { inbound, status, error, code, has_time };
        dispatcher
            .observers
            .ended(&ended, &|| sink.into_iter().for_each(|sink| sink.reply(&reply)));
    }
}
