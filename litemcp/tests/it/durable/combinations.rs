//! Draws combinations of tenants, redaction and a store in trouble, and holds each to this by a ledger of its acts:
//!
//! 1. A stored outcome goes only to a request that could have produced it.
//! 2. A success is whole.
//! 3. No act happens twice, and none is swallowed in silence.
//! 4. A store in trouble costs no finished work, and no other caller.
//!
//! `COMBINATIONS` in the environment draws more of them.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use litemcp::prelude::*;

use super::{Confirm, Counter, MOMENT};
use crate::support::{
    CAPABILITIES_KEY, Link, Running, builder, call, eventually, latest, post_with, request,
};

const TENANTS: [&str; 2] = ["acme", "globex"];

/// What happens once, between the debit and the credit of the first tenant.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    None,
    BusyService,
    FailedService,
    TimeLimit,
    Disconnect,
    Restart,
    StoreAway,
    StoreFull,
}

#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
struct Case {
    is_task: bool,
    has_extension: bool,
    has_key: bool,
    asks: bool,
    has_steps: bool,
    has_transaction: bool,
    has_middleware: bool,
    has_tenant_in_caller: bool,
    trouble: Trouble,
}

impl Case {
    fn draw(random: &mut fastrand::Rng) -> Self {
        use Trouble::{
            BusyService, Disconnect, FailedService, Restart, StoreAway, StoreFull, TimeLimit,
        };
        let all = [
            Trouble::None,
            BusyService,
            FailedService,
            TimeLimit,
            Disconnect,
            Restart,
            StoreAway,
            StoreFull,
        ];
        let mut yes = || random.bool();
        let (is_task, has_transaction) = (yes(), yes());
        Self {
            is_task,
            has_extension: yes(),
            // Without either, nothing says that a request is a retry.
            has_key: yes() || !is_task,
            asks: yes(),
            // Without one of the two, a handler that runs again repeats its debit.
            has_steps: !has_transaction,
            has_transaction,
            has_middleware: yes(),
            has_tenant_in_caller: yes(),
            trouble: random.choice(all).unwrap(),
        }
    }
}

#[derive(Default)]
struct Tx(RefCell<Vec<String>>);

/// What the replicas of one case share.
#[derive(Default)]
struct World {
    ledger: Mutex<Vec<String>>,
    arrivals: Counter,
    is_released: AtomicBool,
    is_redacting: AtomicBool,
}

impl World {
    fn count(&self, tenant: &str, act: &str) -> usize {
        self.ledger
            .lock()
            .unwrap()
            .iter()
            .filter(|entry| **entry == format!("{tenant} {act}"))
            .count()
    }

    fn transfer(&self, case: Case, ctx: &CallContext) -> Result<String, ToolError> {
        let tenant = ctx.request().and_then(|head| head.header("x-tenant")).ok_or("no tenant")?;
        let tx = case.has_transaction.then(|| ctx.state_per_call::<Tx>()).transpose()?;
        let write = |act: &str| {
            let entry = format!("{tenant} {act}");
            match &tx {
                Some(tx) => tx.0.borrow_mut().push(entry),
                None => self.ledger.lock()?.push(entry),
            }
            Ok(())
        };
        if case.has_steps { ctx.once("debit", || write("debit")) } else { write("debit") }?;
        if case.asks {
            drop(ctx.elicit::<Confirm>("sure", "Sure?")?);
        }
        if tenant == TENANTS[0] && self.arrivals.next() == 1 {
            match case.trouble {
                Trouble::BusyService if case.has_key => {
                    return Err(ToolError::rate_limited("busy"));
                }
                Trouble::FailedService => return Err(ToolError::upstream("502").retryable(false)),
                Trouble::TimeLimit => eventually(|| ctx.is_cancelled()),
                _ => eventually(|| self.is_released.load(SeqCst)),
            }
        }
        write("credit").map(|()| format!("secret of {tenant}"))
    }

    fn serve(self: &Arc<Self>, case: Case, link: &Link) -> Running {
        let (world, committer, redactor) = (self.clone(), self.clone(), self.clone());
        let mut tool = Tool::new("transfer", "", move |(), ctx| world.transfer(case, ctx));
        tool = if case.is_task { tool.task() } else { tool };
        tool = if case.has_key { tool.retry_safe() } else { tool };
        tool = if case.trouble == Trouble::TimeLimit { tool.timeout(MOMENT * 20) } else { tool };
        let mut server = builder().register(tool).store(link.clone()).authenticate(move |head| {
            let tenant = head.header("x-tenant").filter(|_| case.has_tenant_in_caller);
            Ok(tenant.into_iter().fold(Caller::new("user"), Caller::with_tenant))
        });
        if case.has_transaction {
            server = server.transaction(
                |_| Ok(Tx::default()),
                move |tx| {
                    committer.ledger.lock()?.extend(tx.0.take());
                    Ok(())
                },
            );
        }
        if case.has_middleware {
            server = server.around(move |call, next| {
                let mut output = next.run(call)?;
                let hidden = output.texts_mut().filter(|_| redactor.is_redacting.load(SeqCst));
                hidden.for_each(|text| "redacted".clone_into(text));
                Ok(output)
            });
        }
        let lease = if case.trouble == Trouble::Restart { MOMENT * 20 } else { MOMENT * 600 };
        Running::new(server.task_lease(lease).task_patience(MOMENT * 2))
    }
}

/// Does what each reply tells it to, as a model would. It always uses the key "1".
struct Agent<'a> {
    case: Case,
    tenant: &'a str,
    /// What it sends next.
    message: Value,
}

impl<'a> Agent<'a> {
    fn new(case: Case, tenant: &'a str) -> Self {
        let arguments = if case.has_key { json!({"idempotency_key": "1"}) } else { json!({}) };
        Self { case, tenant, message: call("transfer", arguments) }
    }

    fn bytes(&self, message: &Value) -> String {
        let mut message = latest(message.clone());
        if self.case.has_extension {
            message["params"]["_meta"][CAPABILITIES_KEY]["extensions"] =
                json!({"io.modelcontextprotocol/tasks": {}});
        }
        post_with(
            &[
                &format!("X-Tenant: {}", self.tenant),
                &format!("X-Request-Id: {}", fastrand::u64(..)),
            ],
            message,
        )
    }

    /// Gives the last word, if this reply is that.
    fn step(&mut self, server: &Running) -> Option<String> {
        let reply = server.send(self.bytes(&self.message)).json();
        let (result, yes) =
            (&reply["result"], json!({"action": "accept", "content": {"yes": true}}));
        let outcome = if result["status"] == "completed" { &result["result"] } else { result };
        let error = [&reply["error"]["data"]["error"], &outcome["structuredContent"]["error"]];
        let error = error.into_iter().find(|error| error.is_object()).unwrap_or(&Value::Null);
        if result["resultType"] == "task" {
            self.message = request("tasks/get", json!({"taskId": result["taskId"]}));
        } else if result["resultType"] == "input_required" {
            self.message["params"]["requestState"] = result["requestState"].clone();
            self.message["params"]["inputResponses"] = json!({"sure": yes});
        } else if let Some(key) =
            result["inputRequests"].as_object().and_then(|open| open.keys().next())
        {
            let update = json!({"taskId": result["taskId"], "inputResponses": {key: yes}});
            server.send(self.bytes(&request("tasks/update", update)));
        } else if let Some(id) = error["details"].get("resume_task") {
            let mut arguments = self.message["params"]["arguments"].take();
            arguments["resume_task"] = id.clone();
            self.message = call("transfer", arguments);
        } else if error["retryable"] == true && result["status"] == "completed" {
            *self = Self::new(self.case, self.tenant);
        } else if result["status"] != "working" && error["retryable"] != true {
            return Some(
                outcome["content"][0]["text"]
                    .as_str()
                    .map_or_else(|| reply.to_string(), str::to_owned),
            );
        }
        None
    }

    fn finish(&mut self, server: &Running) -> String {
        let mut last = None;
        eventually(|| {
            last = self.step(server);
            last.is_some()
        });
        last.unwrap()
    }
}

fn run(case: Case) {
    let (world, link) = (Arc::<World>::default(), Link::new());
    let (first, second) = (world.serve(case, &link), world.serve(case, &link.another()));
    let [mut agent, mut other] = TENANTS.map(|tenant| Agent::new(case, tenant));
    let is_held = matches!(
        case.trouble,
        Trouble::Disconnect | Trouble::Restart | Trouble::StoreAway | Trouble::StoreFull
    );
    world.is_released.store(!is_held, SeqCst);

    if is_held {
        // The last request before the handler is held may never get its reply.
        let is_inline = !case.is_task;
        while world.arrivals.get() == 0
            && (!is_inline || case.asks && agent.message["params"]["requestState"].is_null())
        {
            assert_eq!(agent.step(&first), None);
        }
        let mut connection = first.connect();
        connection.send(agent.bytes(&agent.message));
        eventually(|| world.arrivals.get() > 0);
        drop(connection);
        link.cut(matches!(case.trouble, Trouble::Restart | Trouble::StoreAway));
        link.fill(case.trouble == Trouble::StoreFull);
        if case.trouble != Trouble::Restart {
            world.is_released.store(true, SeqCst);
            eventually(|| world.count(TENANTS[0], "credit") == 1);
            thread::sleep(MOMENT);
            link.cut(false);
            link.fill(false);
        }
    }
    let told = agent.finish(&second);
    let acts = |tenant| (world.count(tenant, "debit"), world.count(tenant, "credit"));
    if matches!(case.trouble, Trouble::FailedService | Trouble::TimeLimit | Trouble::Restart) {
        assert!(
            ["502", "did not finish", "outcome is unknown"].iter().any(|why| told.contains(why)),
            "{told}"
        );
        assert!(!case.has_transaction || acts(TENANTS[0]) == (0, 0));
    } else {
        assert_eq!((&*told, acts(TENANTS[0])), ("secret of acme", (1, 1)));
    }

    // The other tenant tries the first one's last request, and then its own call with the same key.
    let stolen = Agent { message: agent.message.clone(), ..Agent::new(case, TENANTS[1]) };
    if stolen.message != other.message {
        assert!(!second.send(stolen.bytes(&stolen.message)).body.contains("of acme"));
    }
    match &*other.finish(&second) {
        "secret of globex" => assert_eq!(acts(TENANTS[1]), (1, 1)),
        refusal => {
            // A process that dies at once has not recorded which headers it has read.
            let is_lost =
                case.trouble == Trouble::Restart && refusal.contains("outcome is unknown");
            assert!(
                !case.has_tenant_in_caller && (is_lost || refusal.contains("`with_tenant`")),
                "{refusal}"
            );
        }
    }

    // The first one asks again, after its access has changed.
    let before = acts(TENANTS[0]);
    if case.has_key || agent.message != Agent::new(case, TENANTS[0]).message {
        world.is_redacting.store(true, SeqCst);
        let is_redacted = case.has_middleware && told == "secret of acme";
        let again = agent.finish(&second);
        assert!(
            again == if is_redacted { "redacted" } else { &told }
                || !told.starts_with("secret") && !again.contains("secret"),
            "{again}"
        );
    }
    assert_eq!(acts(TENANTS[0]), before);
    assert!(before.0 <= 1 && before.1 <= 1);
    world.is_released.store(true, SeqCst);
}

#[test]
fn no_combination_leaks_an_outcome_or_loses_an_act() {
    const LANES: u64 = 8;
    let count = std::env::var("COMBINATIONS").map_or(96, |count| count.parse().unwrap());
    thread::scope(|scope| {
        for lane in 0..LANES {
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(26 + lane);
                for case in (0..count / LANES).map(|_| Case::draw(&mut random)) {
                    assert!(std::panic::catch_unwind(|| run(case)).is_ok(), "{case:?}");
                }
            });
        }
    });
}
