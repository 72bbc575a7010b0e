//! What a handler can see of its request, and do while it runs.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use serde_json::Value;

use super::acts::Acts;
use super::{Output, Sender, Shared};
use crate::error::ToolError;
use crate::jsonrpc::{Id, notification};
use crate::protocol::{Hints, LogLevel, Revision};
use crate::threads::{TypeMap, lock};

/// The request that a handler is answering. Ask for it with a `&CallContext` parameter.
///
/// The default one belongs to no request, for calling a handler from a unit test;
/// [`with_caller`](Self::with_caller) and its like fill it.
///
/// ```
/// use litemcp::prelude::*;
///
/// fn index(files: &[&str], ctx: &CallContext) -> usize {
///     for (done, file) in (0..).zip(files) {
///         if ctx.is_cancelled() {
///             break;
///         }
///         ctx.progress(done, None, file);
///     }
///     files.len()
/// }
///
/// assert_eq!(index(&["a.md", "b.md"], &CallContext::default()), 2);
/// ```
#[derive(Default)]
pub struct CallContext {
    pub(crate) sender: Sender,
    pub(crate) shared: Option<Arc<Shared>>,
    pub(crate) meta: Meta,
    pub(crate) revision: Option<Revision>,
    pub(crate) deadline: Option<Instant>,
    pub(crate) hints: Hints,
    /// Whether it runs as the server is built, where nothing may be awaited.
    pub(crate) is_preview: bool,
    pub(crate) progress_token: Option<Id>,
    pub(crate) last_progress: Mutex<Option<u64>>,
    /// The least severe level that the client wants.
    pub(crate) log_level: Option<LogLevel>,
    /// Whether the handler has been told that it is cancelled, and so may have left its work undone.
    pub(crate) saw_cancellation: AtomicBool,
    pub(crate) acts: Acts,
    /// Whether it can go on only in a later request, whatever its handler returns.
    pub(crate) is_suspended: AtomicBool,
    pub(crate) per_call: Usage,
    pub(crate) owner: OnceLock<Box<dyn Owner>>,
    pub(crate) extensions: TypeMap,
}

/// A request's `_meta`, which becomes a tree only if it is asked for.
#[derive(Default)]
pub(crate) struct Meta {
    pub(crate) text: String,
    pub(crate) value: OnceLock<Value>,
}

/// What any thread may know of the values that are made for one call.
#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) has_transaction: AtomicBool,
    pub(crate) rollbacks: AtomicU32,
    pub(crate) has_middleware: AtomicBool,
    /// Whether the code that the call's own thread is running is middleware.
    pub(crate) is_in_middleware: AtomicBool,
}

/// Takes a call over from its request. The call then goes on when its client leaves.
pub(crate) trait Owner: Any + Send + Sync {
    fn has_cancelled(&self) -> bool;

    /// Whether a retry with the same key gets the call's outcome, however late that comes.
    fn has_key(&self) -> bool;

    /// Whether the call runs on a thread of its own, and not on that of its request.
    fn is_detached(&self) -> bool;

    fn progress(&self, done: u64, total: Option<u64>, message: &str);

    /// Takes what the handler has given, before the middleware sees it.
    fn keep(&self, result: &Result<Output, ToolError>);

    /// What it has been given last.
    fn kept(&self) -> Option<Result<Output, ToolError>>;

    /// An error rolls the call's transactions back.
    fn before_commit(&self, context: &CallContext) -> Result<(), ToolError>;

    /// The handler will not come to its own end.
    fn abandon(&self);
}

impl CallContext {
    /// The value given to [`state`](crate::ServerBuilder::state), for closures and completions.
    ///
    /// An annotated function takes a `&T` parameter instead, which is checked at start-up.
    pub fn state<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        let found = self.shared.as_ref().and_then(|shared| shared.states.get());
        found.ok_or_else(|| {
            let hint = self.maker(TypeId::of::<T>()).map_or("", |_| "; use `ctx.state_per_call()`");
            ToolError::opaque(format!("no state of type `{}`{hint}", type_name::<T>()))
        })
    }

    /// The [names](crate::ServerBuilder::secret_variables) of the variables that no child process should inherit.
    pub fn secret_variables(&self) -> &[String] {
        self.shared.as_ref().map_or(&[], |shared| &shared.secret_variables)
    }

    /// When the client will be told `timeout`, if the handler has a time limit.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Whether the result is no longer wanted: the deadline has passed, the client has left, or a
    /// [shutdown](crate::ServerBuilder::drain_timeout) is about to end.
    ///
    /// Nothing can stop a thread from outside, so long work should look at this now and then.
    /// Once it has been true, the call fails whatever the handler returns, since that may be partial.
    ///
    /// Within the session of an older client, only a cancellation counts, and a lost connection does not.
    /// A task or a retry-safe call outlives its client too. It is cancelled by `tasks/cancel` instead, and
    /// when another process has taken it over.
    pub fn is_cancelled(&self) -> bool {
        let is_cancelled = self.is_cancelled_by_owner()
            || self.is_shutting_down()
            || self.is_overdue()
            || self.has_client_given_up();
        if is_cancelled {
            self.saw_cancellation.store(true, Relaxed);
        }
        is_cancelled
    }

    pub(crate) fn is_cancelled_by_owner(&self) -> bool {
        self.owner.get().is_some_and(|owner| owner.has_cancelled())
    }

    /// A call that has an owner outlives its client.
    pub(crate) fn has_client_given_up(&self) -> bool {
        self.owner.get().is_none() && self.sender.has_given_up()
    }

    /// Whether what the handler returns is no success: it may be partial, or nobody will get it.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.saw_cancellation.load(Relaxed)
            || match self.owner.get() {
                Some(owner) if owner.has_cancelled() => true,
                Some(owner) if owner.has_key() => false,
                _ => self.is_overdue(),
            }
    }

    /// Whether another run of the handler could repeat something that is not a step.
    pub(crate) fn has_acted(&self) -> bool {
        !self.hints.is_idempotent() && self.acts.has_acted()
    }

    /// What middleware gets if it runs the handler again, though a key stands for its result.
    pub(crate) fn result_of_key(&self) -> Option<Result<Output, ToolError>> {
        let stands = self.acts.has_result.load(Relaxed) && self.has_acted();
        self.owner.get().filter(|owner| stands && owner.has_key())?.kept()
    }

    /// Lets an error invite a retry only if that repeats no act.
    pub(crate) fn with_safe_policy(&self, error: ToolError) -> ToolError {
        if self.hints.is_idempotent() || !error.is_retryable() {
            return error;
        }
        self.acts.with_safe_policy(error, self.owner.get().is_some_and(|owner| owner.has_key()))
    }

    /// Says whose code the call's own thread runs from now on. What middleware reads of the request after the
    /// handler has started has no bearing on what the handler gives.
    pub(crate) fn set_in_middleware(&self, is_in_middleware: bool) {
        self.per_call.is_in_middleware.store(is_in_middleware, Relaxed);
        self.request().inspect(|head| head.reads.ignore_this_thread(is_in_middleware));
    }

    pub(crate) fn is_shutting_down(&self) -> bool {
        self.shared.as_deref().is_some_and(|shared| shared.drain.is_cancelling_calls())
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Tells the client how far the work has come, if it asked. `message` may be empty.
    ///
    /// The protocol demands that `done` grows, so a report in which it does not is dropped. So is one
    /// that a slow client is not ready for.
    pub fn progress(&self, done: u64, total: Option<u64>, message: &str) {
        self.owner.get().inspect(|owner| owner.progress(done, total, message));
        let (Some(token), Some(stream)) = (&self.progress_token, self.sender.stream()) else {
            return;
        };
        // Held while sending, so that reports from several threads stay in order.
        let mut last = lock(&self.last_progress);
        if *last >= Some(done) {
            return;
        }
        *last = Some(done);
        let report = notification("notifications/progress", |out| {
            out.member("progressToken", token)
                .member("progress", &done)
                .optional("total", total.as_ref());
            out.optional("message", Some(message).filter(|message| !message.is_empty()));
        });
        stream.notify(report.as_bytes(), self.deadline);
    }

    /// Sends a log message to the client, if it asked for this level.
    pub fn log(&self, level: LogLevel, data: impl Into<Value>) {
        if let Some(stream) = self.sender.stream()
            && self.wanted_log_level().is_some_and(|wanted| level >= wanted)
        {
            let message = notification("notifications/message", |out| {
                out.member("level", &level).member("data", &data.into());
            });
            stream.notify(message.as_bytes(), self.deadline);
        }
    }

    fn wanted_log_level(&self) -> Option<LogLevel> {
        self.sender.handshake.as_ref().map(|handshake| handshake.log_level()).or(self.log_level)
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext")
            .field("caller", &self.caller())
            .field("request", &self.request())
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}
