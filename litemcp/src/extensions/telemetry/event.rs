use std::time::Duration;

use crate::access::Caller;
use crate::dispatch::CallStatus;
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
