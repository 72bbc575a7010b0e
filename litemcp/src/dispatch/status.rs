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
