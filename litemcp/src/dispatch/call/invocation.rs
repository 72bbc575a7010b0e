//! What passes from `admit` to `run`.

use super::middleware::Call;
use super::supervise::Supervision;
use crate::error::ToolError;
use crate::handler::Output;
use crate::json::JsonCow;

type Innermost = Box<dyn Fn(&Call<'_>) -> Result<Output, ToolError> + Send + Sync>;

/// A call that may run: all that its handler needs, and nothing of its revision or transport.
pub(crate) struct Invocation<'r> {
    /// They have passed their schema. They are the only part that may borrow from the request.
    pub(crate) arguments: JsonCow<'r>,
    /// For a resource: the one that is read.
    pub(crate) uri: Option<String>,
    pub(crate) supervision: Supervision,
    /// What the middleware reaches in the place of `run`.
    pub(crate) innermost: Option<Innermost>,
    /// Whether that gives an earlier outcome, and runs no handler.
    pub(crate) is_replay: bool,
}

impl<'r> Invocation<'r> {
    pub(crate) fn new(arguments: JsonCow<'r>, supervision: Supervision) -> Self {
        Self { arguments, uri: None, supervision, innermost: None, is_replay: false }
    }
}
