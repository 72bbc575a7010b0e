//! Every combination of a tool, an effect, a transaction and a failure, against the rules of `docs/durable.md`.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use litemcp::prelude::*;
use litemcp::server::{Call, Definition, Output};

use super::{Confirm, Counter};
use crate::support::{Link, Running, builder, call, eventually, latest, post_with};

/// The time limit, and the lease, of the cases that run out of one.
const LIMIT: Duration = Duration::from_millis(1500);
const LANES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    Idempotent,
    Task,
    RetrySafe,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Effect {
    Bare,
    InStep,
    InTransaction,
    InStepInTransaction,
    InStepOutsideTransaction,
}

/// Who takes the transaction first.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Opener {
    Nobody,
    Handler,
    MiddlewareBefore,
    MiddlewareAfter,
}

/// It happens once. That of the handler comes after its effect.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Failure {
    Nothing,
    ConstructedError,
    ConvertedError,
    MiddlewareBefore,
    MiddlewareAfter,
    Commit,
    TimeLimit,
    Client,
    Process,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    kind: Kind,
    asks: bool,
    is_async: bool,
    effect: Effect,
    opener: Opener,
    failure: Failure,
}

/// The last that the agent hears.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Told {
    Done,
    FinalError,
    StepWasRolledBack,
    Nothing,
}

/// How often the effect stands in the end, and what the agent is told.
fn expected(Case { kind, asks, effect, opener, failure, .. }: Case) -> (usize, Told) {
    let is_in_transaction = matches!(effect, Effect::InTransaction | Effect::InStepInTransaction);
    let takes_transaction = is_in_transaction || opener == Opener::Handler;
    let has_step = !matches!(effect, Effect::Bare | Effect::InTransaction);
    let has_doubtful_step =
        has_step && takes_transaction && effect != Effect::InStepOutsideTransaction;
    let (left_by_a_failure, has_record) =
        (usize::from(!is_in_transaction), kind == Kind::RetrySafe);

    // Rule 2, since a question rolls the transaction back.
    if asks && has_doubtful_step {
        return (left_by_a_failure, Told::StepWasRolledBack);
    }
    match failure {
        Failure::Nothing | Failure::MiddlewareBefore => return (1, Told::Done),
        _ if kind == Kind::Idempotent => return (1, Told::Done),
        Failure::Commit if opener == Opener::Nobody && !takes_transaction => {
            return (1, Told::Done);
        }
        Failure::Client if kind == Kind::Plain => return (1, Told::Nothing),
        Failure::Process if kind == Kind::Plain => return (left_by_a_failure, Told::Nothing),
        Failure::Client => return (1, Told::Done),
        // A key gets the handler's result, whatever has become of its first delivery.
        Failure::TimeLimit if has_record => return (1, Told::Done),
        Failure::MiddlewareAfter | Failure::Commit if has_record && !takes_transaction => {
            return (1, Told::Done);
        }
        // Nobody knows how far these have come.
        Failure::TimeLimit | Failure::Process | Failure::Commit => {
            return (left_by_a_failure, Told::FinalError);
        }
        Failure::ConstructedError | Failure::ConvertedError | Failure::MiddlewareAfter => {}
    }
    // Rule 1.
    let has_acted = !takes_transaction && failure != Failure::ConstructedError;
    // Rule 3.
    if has_acted || (has_step && !has_record) {
        return (left_by_a_failure, Told::FinalError);
    }
    // Rule 2, in the retry. By rule 1, a bare effect is one that its author allows twice.
    if has_doubtful_step {
        (left_by_a_failure, Told::StepWasRolledBack)
    } else {
        (if effect == Effect::Bare { 2 } else { 1 }, Told::Done)
    }
}

/// Counts the handler's writes.
#[derive(Default)]
struct Tx(Cell<usize>);

/// What the replicas of one case share.
struct World {
    case: Case,
    acts: Counter,
    has_failed: AtomicBool,
    is_released: AtomicBool,
}

async fn until(condition: impl Fn() -> bool) {
    poll_fn(|cx| {
        if condition() {
            return Poll::Ready(());
        }
        thread::sleep(Duration::from_millis(10));
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

impl World {
    fn fails(&self, failure: Failure) -> bool {
        self.case.failure == failure && !self.has_failed.swap(true, SeqCst)
    }

    async fn handle(&self, ctx: &CallContext) -> Result<&'static str, ToolError> {
        let Case { effect, is_async, .. } = self.case;
        let is_in_transaction =
            matches!(effect, Effect::InTransaction | Effect::InStepInTransaction);
        let takes = is_in_transaction || self.case.opener == Opener::Handler;
        let tx = takes.then(|| ctx.state_per_call::<Tx>()).transpose()?;
        let act = || match tx.as_ref().filter(|_| is_in_transaction) {
            Some(tx) => Ok(tx.0.replace(tx.0.get() + 1)),
            None => Ok(self.acts.next()),
        };
        let outside = ctx.outside_transaction();
        match effect {
            Effect::Bare => Ok(0),
            Effect::InTransaction => act(),
            Effect::InStepOutsideTransaction if is_async => {
                outside.once_async("act", async || act()).await
            }
            Effect::InStepOutsideTransaction => outside.once("act", act),
            _ if is_async => ctx.once_async("act", async || act()).await,
            _ => ctx.once("act", act),
        }?;
        if self.case.asks {
            drop(ctx.elicit::<Confirm>("sure", "Sure?")?);
        }
        if effect == Effect::Bare {
            act()?;
        }
        if self.fails(Failure::ConstructedError) {
            return Err(ToolError::rate_limited("busy"));
        } else if self.fails(Failure::ConvertedError) {
            return Err(ToolError::from_http_status(429, Some("0"), "busy"));
        } else if self.fails(Failure::TimeLimit) {
            until(|| ctx.deadline().is_some_and(|deadline| Instant::now() > deadline)).await;
        } else if self.fails(Failure::Client) {
            until(|| self.is_released.load(SeqCst)).await;
        } else if self.fails(Failure::Process) {
            until(|| self.is_released.load(SeqCst)).await;
            return Err("its process has died".into());
        }
        Ok("done")
    }

    /// One half of the middleware. Taking the transaction stands for an audit row.
    fn pass(&self, call: &Call<'_>, opener: Opener, failure: Failure) -> Result<(), ToolError> {
        if self.case.opener == opener {
            call.context().state_per_call::<Tx>()?;
        }
        if self.fails(failure) { Err(ToolError::rate_limited("refused")) } else { Ok(()) }
    }

    fn before(&self, call: &Call<'_>) -> Result<(), ToolError> {
        self.pass(call, Opener::MiddlewareBefore, Failure::MiddlewareBefore)
    }

    fn after(&self, call: &Call<'_>, output: Output) -> Result<Output, ToolError> {
        self.pass(call, Opener::MiddlewareAfter, Failure::MiddlewareAfter).map(|()| output)
    }

    fn commit(&self, tx: &Tx) -> Result<(), ToolError> {
        if self.fails(Failure::Commit) {
            return Err(ToolError::upstream("the database is gone"));
        }
        (0..tx.0.get()).for_each(|_| _ = self.acts.next());
        Ok(())
    }

    fn serve(self: &Arc<Self>, link: Link) -> Running {
        let (case, committer, world) = (self.case, Arc::clone(self), Arc::clone(self));
        let mut server = builder().register(tool_of(case)).state(Arc::clone(self)).store(link);
        server = server.transaction(|_| Ok(Tx::default()), move |tx| committer.commit(&tx));
        if case.failure == Failure::Process {
            server = server.task_lease(LIMIT);
        }
        if case.failure == Failure::TimeLimit {
            server = server.tool_timeout(LIMIT);
        }
        let has_middleware = !matches!(case.opener, Opener::Nobody | Opener::Handler)
            || matches!(case.failure, Failure::MiddlewareBefore | Failure::MiddlewareAfter);
        Running::new(match (has_middleware, case.is_async) {
            (false, _) => server,
            (true, false) => server.around(move |call, next| {
                world.before(call)?;
                world.after(call, next.run(call)?)
            }),
            (true, true) => server.around_async(async move |call, next| {
                world.before(call)?;
                world.after(call, next.run_async(call).await?)
            }),
        })
    }
}

/// The tool `act` with these options, as an `async fn` or a plain one.
macro_rules! act {
    ($case:ident $(, $($option:tt)+)?) => {{
        /// Acts.
        #[tool(name = "act", allow_unknown_arguments $(, $($option)+)?)]
        async fn awaiting(world: &Arc<World>, ctx: &CallContext) -> ToolResult<&'static str> {
            world.handle(ctx).await
        }

        /// Acts.
        #[tool(name = "act", allow_unknown_arguments $(, $($option)+)?)]
        fn plain(world: &Arc<World>, ctx: &CallContext) -> ToolResult<&'static str> {
            block_on(world.handle(ctx))
        }

        if $case.is_async { Definition::of(awaiting) } else { Definition::of(plain) }
    }};
}

fn tool_of(case: Case) -> Definition {
    match case.kind {
        Kind::Plain => act!(case),
        Kind::Idempotent => act!(case, idempotent),
        Kind::Task if case.failure == Failure::TimeLimit => act!(case, task, timeout_ms = 1500),
        Kind::Task => act!(case, task),
        Kind::RetrySafe => act!(case, retry_safe),
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

/// Answers each question, and calls again whenever an error invites that.
struct Agent {
    arguments: Value,
    message: Value,
    /// The id of a task, once it has been told one.
    task: Option<Value>,
}

impl Agent {
    fn new(case: Case) -> Self {
        let key = json!({"idempotency_key": "k"});
        let arguments = if case.kind == Kind::RetrySafe { key } else { json!({}) };
        Self { message: call("act", arguments.clone()), arguments, task: None }
    }

    fn bytes(&self) -> String {
        post_with(&[], latest(self.message.clone()))
    }

    fn step(&mut self, server: &Running) -> Option<Told> {
        let reply = server.send(self.bytes()).json();
        let result = &reply["result"];
        let error = &result["structuredContent"]["error"];
        assert!(result.is_object(), "{reply}");
        if result["resultType"] == "input_required" {
            self.message["params"]["requestState"] = result["requestState"].clone();
            self.message["params"]["inputResponses"] =
                json!({"sure": {"action": "accept", "content": {"yes": true}}});
        } else if let Some(id) = error["details"].get("resume_task") {
            self.message = call("act", json!({"resume_task": self.task.insert(id.clone())}));
        } else if error["retryable"] == true {
            self.message = call("act", self.arguments.clone());
        } else if error.is_null() {
            assert_eq!(result["content"][0]["text"], "done");
            return Some(Told::Done);
        } else if error["message"].to_string().contains("outside_transaction") {
            return Some(Told::StepWasRolledBack);
        } else {
            return Some(Told::FinalError);
        }
        None
    }

    fn finish(&mut self, server: &Running) -> Told {
        (0..10).find_map(|_| self.step(server)).expect("it is invited to retry for ever")
    }

    /// Rule 4.
    fn try_other_arguments(&self, server: &Running) {
        let mut other = self.arguments.clone();
        other["file"] = json!("another");
        self.task.iter().for_each(|id| other["resume_task"] = id.clone());
        let reply = server.send(post_with(&[], latest(call("act", other)))).json();
        assert_eq!(reply["result"]["structuredContent"]["error"]["code"], "conflict", "{reply}");
    }
}

fn run(case: Case) -> (usize, Told) {
    let (has_failed, is_released) = (false.into(), false.into());
    let world = Arc::new(World { case, acts: Counter::default(), has_failed, is_released });
    let (link, mut agent, mut told) = (Link::new(), Agent::new(case), None);
    let mut servers = vec![world.serve(link.clone())];

    let reaches_its_end = !(case.asks && expected(case).1 == Told::StepWasRolledBack);
    if matches!(case.failure, Failure::Client | Failure::Process) && reaches_its_end {
        if case.asks {
            assert_eq!(agent.step(&servers[0]), None);
        }
        let mut connection = servers[0].connect();
        connection.send(agent.bytes());
        eventually(|| world.has_failed.load(SeqCst));
        drop(connection);
        if case.failure == Failure::Process {
            link.cut(true);
            servers.push(world.serve(link.another()));
        } else {
            world.is_released.store(true, SeqCst);
        }
        // Without a reply, only the other kinds of tool may be called again.
        told = (case.kind == Kind::Plain).then_some(Told::Nothing);
    }
    let server = servers.last().unwrap();
    let told = told.unwrap_or_else(|| agent.finish(server));
    if case.kind == Kind::RetrySafe || agent.task.is_some() {
        agent.try_other_arguments(server);
    }

    world.is_released.store(true, SeqCst);
    link.cut(false);
    for server in &mut servers {
        server.handle.shutdown();
        server.join();
    }
    let acts = world.acts.get();
    (if case.kind == Kind::Idempotent { acts.min(1) } else { acts }, told)
}

fn all_cases() -> Vec<Case> {
    use {Effect as E, Failure as F, Kind as K, Opener as O};
    let mut cases = Vec::new();
    for kind in [K::Plain, K::Idempotent, K::Task, K::RetrySafe] {
        for (asks, is_async) in [(false, false), (false, true), (true, false), (true, true)] {
            for effect in [
                E::Bare,
                E::InStep,
                E::InTransaction,
                E::InStepInTransaction,
                E::InStepOutsideTransaction,
            ] {
                for opener in [O::Nobody, O::Handler, O::MiddlewareBefore, O::MiddlewareAfter] {
                    let failures = [
                        F::Nothing,
                        F::ConstructedError,
                        F::ConvertedError,
                        F::MiddlewareBefore,
                        F::MiddlewareAfter,
                        F::Commit,
                        F::TimeLimit,
                        F::Client,
                        F::Process,
                    ];
                    cases.extend(failures.map(|failure| Case {
                        kind,
                        asks,
                        is_async,
                        effect,
                        opener,
                        failure,
                    }));
                }
            }
        }
    }
    cases
}

#[test]
fn every_combination_keeps_the_four_rules() {
    let (cases, wrong) = (Mutex::new(all_cases()), Mutex::new(Vec::new()));
    let next = || cases.lock().unwrap().pop();
    thread::scope(|scope| {
        for _ in 0..LANES {
            scope.spawn(|| {
                for case in std::iter::from_fn(next) {
                    let (got, expected) =
                        (std::panic::catch_unwind(|| run(case)).ok(), expected(case));
                    if got != Some(expected) {
                        wrong.lock().unwrap().push(format!("{case:?}: {got:?}, not {expected:?}"));
                    }
                }
            });
        }
    });
    let wrong = wrong.into_inner().unwrap();
    assert!(wrong.is_empty(), "{} cases are wrong:\n{}", wrong.len(), wrong.join("\n"));
}
