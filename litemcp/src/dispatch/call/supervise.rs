//! Runs user code with its context, safe from its panics, and answers for it if it takes too long.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex};

use serde::Deserialize;

use crate::catalog::Entry;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::request::Request;
use crate::dispatch::{memory, reply};
use crate::error::{Failure, ToolError};
use crate::handler::{CallContext, Makers, Meta};
use crate::json::{Json, to_text};
use crate::jsonrpc::{Id, RpcError};
use crate::protocol::{LogLevel, meta};
use crate::threads::{Claim, Ticket, Watched, deadline_after, lock};

/// One run of a handler, or of another function of the same entry. Its clock runs from its start.
pub(crate) struct Supervision {
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) entry: Arc<Entry>,
    pub(crate) context: Arc<CallContext>,
    /// Absent once the watch has ended.
    watch: Option<(Ticket, Arc<Running>)>,
    /// What it has added to the memory that its entry holds.
    held_bytes: usize,
}

/// Runs an entry's completion or list function under the same limits as its handler.
pub(crate) fn run_callback<T>(
    request: &Request<'_>,
    entry: &Arc<Entry>,
    callback: impl FnOnce(&CallContext) -> Result<T, ToolError>,
) -> Result<T, Failure> {
    let mut supervision = Supervision::start(request, entry)?;
    if let Err(failure) = supervision.hold(request.claim) {
        return Err(supervision.refuse(failure));
    }
    supervision.run(|_, ctx| callback(ctx)).into_result()
}

/// What supervised work has come to.
pub(crate) struct Finished<T> {
    pub(crate) result: Result<T, ToolError>,
    /// Whether it was interrupted, and so has been answered for.
    pub(crate) is_answered: bool,
}

impl<T> Finished<T> {
    pub(crate) fn into_result(self) -> Result<T, Failure> {
        if self.is_answered { Err(Failure::AnsweredElsewhere) } else { Ok(self.result?) }
    }
}

impl Supervision {
    /// From here on, another thread answers the request at its deadline or at the end of a shutdown.
    pub(crate) fn start(request: &Request<'_>, entry: &Arc<Entry>) -> Result<Self, Failure> {
        let (context, inbound) = (context_of(request, entry)?, request.inbound.detached());
        Self::with_context(request.dispatcher, entry, context, move |dispatcher, _, error| {
            reply::send_early(dispatcher, &inbound, &error);
        })
    }

    /// The same, for work that `answer` knows how to answer for.
    pub(crate) fn with_context(
        dispatcher: &Arc<Dispatcher>,
        entry: &Arc<Entry>,
        context: CallContext,
        answer: impl FnOnce(&Dispatcher, &CallContext, ToolError) + Send + 'static,
    ) -> Result<Self, Failure> {
        let context = Arc::new(context);
        let running: Arc<Running> = Arc::new(Running {
            dispatcher: Arc::clone(dispatcher),
            entry: Arc::clone(entry),
            context: Arc::clone(&context),
            state: Mutex::new(State { answer: Some(Box::new(answer)), is_abandoned: false }),
        });
        let others = entry.load.calls.fetch_add(1, Relaxed);
        if !context.hints.is_read_only() {
            dispatcher.writers.fetch_add(1, SeqCst);
        }
        let mut this = Self {
            dispatcher: Arc::clone(dispatcher),
            entry: Arc::clone(entry),
            context,
            watch: None,
            held_bytes: 0,
        };
        check_capacity(dispatcher, entry, others)?;
        let ticket = dispatcher.watchdog.watch(this.context.deadline, running.clone());
        this.watch = Some((ticket.ok_or_else(ToolError::out_of_threads)?, running));
        Ok(this)
    }

    /// One handler may hold no more of the budget than is left of it, and so never all of it.
    pub(crate) fn hold(&mut self, claim: &Claim) -> Result<(), Failure> {
        let budget = claim.budget();
        self.held_bytes = budget.charge_for(claim.size());
        if self.held_bytes > 0
            && self.entry.load.bytes.fetch_add(self.held_bytes, Relaxed) > budget.left()
        {
            return Err(Failure::Busy(format!(
                "{:?} holds as much memory as one handler may: {}",
                self.entry.definition,
                budget.refusal()
            )));
        }
        Ok(())
    }

    /// Ends it without running anything.
    pub(crate) fn refuse(mut self, failure: Failure) -> Failure {
        match self.end_watch() {
            false => Failure::AnsweredElsewhere,
            // Validation stops at the deadline, and then knows nothing of the arguments.
            true if self.context.is_overdue() => unfinished(&self.entry, &self.context).into(),
            true => failure,
        }
    }

    /// Ends it, for a request that goes on without a handler.
    pub(crate) fn dismiss(mut self) -> Result<(), Failure> {
        self.end_watch().then_some(()).ok_or(Failure::AnsweredElsewhere)
    }

    /// Runs `work` on this thread.
    pub(crate) fn run<T>(
        mut self,
        work: impl FnOnce(&Entry, &Arc<CallContext>) -> Result<T, ToolError>,
    ) -> Finished<T> {
        let is_too_late = self.context.is_overdue() || self.context.is_shutting_down();
        let result = (!is_too_late).then(|| {
            let result = self.context.in_scope(|| work(&self.entry, &self.context));
            result.map_err(|error| self.context.with_safe_policy(error))
        });
        let is_answered = !self.end_watch();
        let whole = result.filter(|_| !self.context.is_cut_short());
        let result = whole.unwrap_or_else(|| Err(unfinished(&self.entry, &self.context)));
        Finished { result, is_answered }
    }

    /// Says whether the call is still this thread's to answer.
    fn end_watch(&mut self) -> bool {
        let Some((ticket, running)) = self.watch.take() else { return true };
        self.dispatcher.watchdog.call_off(ticket);
        let mut state = lock(&running.state);
        running.set_abandoned(&mut state, false);
        state.answer.take().is_some()
    }
}

/// What the watchdog has of a supervised run.
struct Running {
    dispatcher: Arc<Dispatcher>,
    entry: Arc<Entry>,
    context: Arc<CallContext>,
    state: Mutex<State>,
}

type Answer = Box<dyn FnOnce(&Dispatcher, &CallContext, ToolError) + Send>;

struct State {
    /// Whoever takes it, the run's own thread or the watchdog, answers the call.
    answer: Option<Answer>,
    /// Whether it runs on though nobody waits for it.
    is_abandoned: bool,
}

impl Running {
    fn set_abandoned(&self, state: &mut State, is_abandoned: bool) {
        let change = isize::from(is_abandoned) - isize::from(state.is_abandoned);
        if change != 0 {
            state.is_abandoned = is_abandoned;
            self.dispatcher.abandoned.fetch_add(change, Relaxed);
            self.entry.load.abandoned.fetch_add(change, Relaxed);
        }
    }
}

impl Watched for Running {
    fn interrupt(&self) {
        let Self { dispatcher, entry, context, .. } = self;
        let mut state = lock(&self.state);
        let Some(answer) = state.answer.take() else { return };
        self.set_abandoned(&mut state, true);
        drop(state);
        if let Some(owner) = context.owner.get().filter(|_| context.is_shutting_down()) {
            owner.abandon();
        }
        answer(dispatcher, context, interrupted(entry, context));
    }

    /// A sink that finds its client gone also frees the connection.
    fn check_on(&self) {
        let is_known = lock(&self.state).is_abandoned;
        let is_detached = self.context.owner.get().is_some_and(|owner| owner.is_detached());
        if !is_known && self.context.sender.is_gone() && !is_detached {
            let mut state = lock(&self.state);
            if state.answer.is_some() {
                self.set_abandoned(&mut state, true);
            }
        }
    }
}

impl Drop for Supervision {
    fn drop(&mut self) {
        self.end_watch();
        self.entry.load.calls.fetch_sub(1, Relaxed);
        if !self.context.hints.is_read_only() {
            self.dispatcher.writers.fetch_sub(1, SeqCst);
        }
        if self.held_bytes > 0 {
            self.entry.load.bytes.fetch_sub(self.held_bytes, Relaxed);
        }
    }
}

impl Dispatcher {
    /// Whether any of the user's code gets the context in a call of `entry`.
    pub(super) fn reaches_context(&self, entry: &Entry) -> bool {
        !entry.definition.options.signature.ignores_context
            || !self.settings.middleware.is_empty()
            || self.shared.states.get::<Makers>().is_some()
    }
}

pub(crate) fn context_of(request: &Request<'_>, entry: &Entry) -> Result<CallContext, Failure> {
    let (dispatcher, inbound) = (request.dispatcher, request.inbound);
    let log_level = match request.meta(meta::LOG_LEVEL) {
        Some(level) => Some(LogLevel::deserialize(level).map_err(|_| {
            RpcError::invalid_params(format!(
                "`{}` must be a level such as \"info\"",
                meta::LOG_LEVEL
            ))
        })?),
        None => inbound.negotiated.is_older().then_some(dispatcher.settings.legacy_log_level),
    };
    let token = request.meta("progressToken");
    if token.and_then(Json::as_str).is_some_and(|token| token.len() > Id::MAX_BYTES) {
        return Err(RpcError::invalid_params(format!(
            "`progressToken` can have at most {} bytes",
            Id::MAX_BYTES
        ))
        .into());
    }
    // A message without a name runs a completion or a list function, and those have the context.
    let meta = request.meta.filter(|_| dispatcher.reaches_context(entry) || inbound.name.is_none());
    memory::reserve(request.claim, meta.map_or(0, Json::bytes_of_nodes))?;
    Ok(CallContext {
        sender: inbound.sender.clone().into_owned(),
        shared: Some(Arc::clone(&dispatcher.shared)),
        meta: Meta { text: meta.map(|meta| to_text(&meta)).unwrap_or_default(), ..Meta::default() },
        revision: Some(inbound.negotiated.revision),
        deadline: entry
            .timeout
            .map(|limit| deadline_after(inbound.started + inbound.waited.get(), limit)),
        hints: entry.hints(),
        progress_token: token.and_then(Id::read),
        log_level,
        ..CallContext::default()
    })
}

/// Nothing has run if this fails, so its errors are retryable.
fn check_capacity(dispatcher: &Dispatcher, entry: &Entry, others: usize) -> Result<(), ToolError> {
    if dispatcher.shared.drain.is_cancelling_calls() {
        return Err(ToolError::rate_limited(
            "the server is shutting down, and did not start this call",
        ));
    }
    let limit = dispatcher.settings.max_calls_per_handler;
    if others >= limit {
        return Err(ToolError::rate_limited(format!(
            "{:?} has {limit} calls in flight (`max_calls_per_handler`)",
            entry.definition
        )));
    }
    // Only handlers that are stuck are refused, so that one of them cannot shut out the rest.
    let limit = dispatcher.settings.max_abandoned_calls;
    if entry.load.abandoned.load(Relaxed) > 0
        && usize::try_from(dispatcher.abandoned.load(Relaxed)).is_ok_and(|count| count >= limit)
    {
        return Err(ToolError::rate_limited(format!(
            "{limit} or more calls are still running past their deadline, or for a client that has left (`max_abandoned_calls`)"
        )));
    }
    Ok(())
}

/// Among a definition's extensions, it says that a repeated call does not act twice, and how to repeat one.
pub(crate) struct RetryAdvice(pub(crate) &'static str);

/// What a client is told while the work is still going on.
fn interrupted(entry: &Entry, context: &CallContext) -> ToolError {
    if let Some(RetryAdvice(advice)) = entry.definition.options.extensions.get() {
        return ToolError::timeout(format!("{}; {advice}", did_not_finish(entry, context)));
    }
    unfinished(entry, context)
}

/// The work may have been done in part, so repeating it is safe only if doing it twice is.
pub(crate) fn unfinished(entry: &Entry, context: &CallContext) -> ToolError {
    let is_repeatable = entry.hints().is_idempotent();
    let caution = if is_repeatable { "" } else { "; it may still take effect" };
    ToolError::timeout(did_not_finish(entry, context) + caution).retryable(is_repeatable)
}

#[cold]
fn did_not_finish(entry: &Entry, context: &CallContext) -> String {
    let when = match entry.timeout.filter(|_| context.is_overdue()) {
        Some(limit) if entry.definition.options.timeout.is_some() => {
            format!("within its time limit of {limit:?} (`timeout_ms`)")
        }
        Some(limit) => format!("within its time limit of {limit:?} (`tool_timeout`)"),
        None if context.is_shutting_down() => {
            "before the server shut down (`drain_timeout`)".to_owned()
        }
        None => "before it was cancelled".to_owned(),
    };
    format!("{:?} did not finish {when}", entry.definition)
}
