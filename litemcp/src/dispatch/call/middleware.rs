//! What middleware is given: the call, and what comes next.

use std::cell::OnceCell;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use crate::catalog::Entry;
use crate::error::ToolError;
use crate::handler::{CallContext, Kind, Output};
use crate::json::Json;
use crate::protocol::Hints;
use crate::threads::catch;

/// Gives an earlier outcome.
pub(crate) type Replay = dyn Fn(&Call<'_>) -> Result<Output, ToolError> + Send + Sync;
/// It is polled on the thread of its call.
pub(crate) type FutureOutput<'f> = Pin<Box<dyn Future<Output = Result<Output, ToolError>> + 'f>>;

pub(crate) trait Middleware: Send + Sync {
    fn run(&self, call: &Call<'_>, next: Next<'_>) -> Result<Output, ToolError>;

    /// The same as a future, if it is `async`.
    fn start<'c>(&'c self, _call: &'c Call<'c>, _next: Next<'c>) -> Option<FutureOutput<'c>> {
        None
    }
}

impl<F: Fn(&Call<'_>, Next<'_>) -> Result<Output, ToolError> + Send + Sync> Middleware for F {
    fn run(&self, call: &Call<'_>, next: Next<'_>) -> Result<Output, ToolError> {
        self(call, next)
    }
}

/// A call that has been admitted, for [`around`](crate::ServerBuilder::around).
///
/// ```
/// use litemcp::prelude::*;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").around(|call, next| {
///     if call.name() == "export" && call.arguments()["all"] == true {
///         return Err(ToolError::forbidden("export one project at a time"));
///     }
///     next.run(call)
/// });
/// ```
pub struct Call<'c> {
    pub(crate) entry: &'c Entry,
    pub(crate) context: &'c Arc<CallContext>,
    pub(crate) uri: Option<&'c str>,
    pub(crate) json: Json<'c>,
    pub(crate) arguments: OnceCell<Value>,
    pub(crate) is_replay: bool,
}

impl Call<'_> {
    /// Whether it is a tool, a resource or a prompt.
    pub fn kind(&self) -> Kind {
        self.entry.definition.kind
    }

    /// The name of the tool, resource or prompt, as it is listed.
    pub fn name(&self) -> &str {
        &self.entry.definition.name
    }

    /// What it says about its own behaviour.
    pub fn hints(&self) -> Hints {
        self.entry.hints()
    }

    /// For a resource: the URI that is read, as the client wrote it.
    pub fn uri(&self) -> Option<&str> {
        self.uri
    }

    /// The context that the handler gets.
    pub fn context(&self) -> &CallContext {
        self.context
    }

    /// The arguments, or a URI's variables, as the handler gets them: validated, and with defaults.
    pub fn arguments(&self) -> &Value {
        self.arguments.get_or_init(|| self.json.to_value())
    }

    /// Whether [`Next::run`] will give a recorded outcome, and run no handler.
    ///
    /// Middleware runs each time that the outcome of a task or a retry-safe call is delivered, so that it can
    /// refuse or redact. What must happen only once, such as billing, should look at this.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// Whether the error of [`Next::run`] only means that a question waits for its answer.
    ///
    /// The question is then sent whatever middleware returns, and the call runs again.
    pub fn has_open_question(&self) -> bool {
        self.context.is_suspended.load(Relaxed)
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.entry.definition).finish_non_exhaustive()
    }
}

/// The rest of the middleware, and then the handler.
///
/// ```
/// use litemcp::prelude::*;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").around(|call, next| match next.run(call) {
///     Err(error) if error.is_retryable() && call.hints().is_read_only() => next.run(call),
///     result => result,
/// });
/// ```
#[derive(Clone, Copy)]
pub struct Next<'n> {
    pub(crate) rest: &'n [Box<dyn Middleware>],
    pub(crate) innermost: &'n (dyn Fn(&Call<'_>) -> Result<Output, ToolError> + Sync),
}

impl Next<'_> {
    /// Runs them. A panic, a result that breaks its schema and one that comes too late are errors.
    pub fn run(self, call: &Call<'_>) -> Result<Output, ToolError> {
        let result = catch(|| match self.rest {
            [first, rest @ ..] => first.run(call, Self { rest, ..self }),
            [] => (self.innermost)(call),
        })?;
        result.map_err(|error| call.context.with_safe_policy(error))
    }
}

impl fmt::Debug for Next<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}
