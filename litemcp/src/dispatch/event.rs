use std::time::Duration;

use crate::access::Caller;
use crate::error::ToolError;

/// What became of one message, for [`on_call`](crate::ServerBuilder::on_call).
///
/// The method and the name come from the client. They are cut short and hold no control
/// characters, but a client can invent any number of them. So these are safe as metric labels:
///
/// | Field | Safe |
/// |---|---|
/// | `status`, and the code of `error` | always |
/// | `method` | unless the status is [`ProtocolError`](CallStatus::ProtocolError) or [`Ignored`](CallStatus::Ignored) |
/// | `name` | when `method` is, except for `resources/read`, where it is a URI of the client's choice |
///
/// ```
/// use litemcp::prelude::*;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").on_call(|event| {
///     if let Some(error) = event.error {
///         eprintln!("{} {:?} failed: {}", event.method, event.name, error.without_values());
///     }
/// });
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CallEvent<'a> {
    /// The JSON-RPC method; empty if the message was not read that far, and when the store has failed
    /// between calls.
    pub method: &'a str,
    /// The name of the tool or prompt, or the URI of the resource.
    pub name: Option<&'a str>,
    /// The verdict.
    pub status: CallStatus,
    /// The time from the whole request's arrival until the reply was ready.
    pub duration: Duration,
    /// Why it failed. Its [source](std::error::Error::source) is what the client was not told.
    pub error: Option<&'a ToolError>,
    /// Who sent it.
    pub caller: Option<&'a Caller>,
}

/// The verdict on one message.
///
/// ```
/// use litemcp::prelude::*;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").on_call(|event| {
///     println!("{}: {}", event.method, event.status.as_str());
/// });
/// assert_eq!(CallStatus::InputRequired.as_str(), "input_required");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CallStatus {
    /// It succeeded, or was a notification that MCP defines.
    Ok,
    /// The handler asked the client a question.
    InputRequired,
    /// The handler failed or timed out, or its call was refused: bad arguments, scopes, limits.
    Failed,
    /// The message was malformed, or named something that does not exist.
    ProtocolError,
    /// `authenticate` refused the request, whose body was then not read.
    Unauthenticated,
    /// It had no id and was no notification that MCP defines, or it was a response. Nothing ran.
    Ignored,
}

impl CallStatus {
    /// A label for logs and metrics, such as `protocol_error`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::InputRequired => "input_required",
            Self::Failed => "failed",
            Self::ProtocolError => "protocol_error",
            Self::Unauthenticated => "unauthenticated",
            Self::Ignored => "ignored",
        }
    }
}
