//! A success is whole: a transaction is committed only then.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use litemcp::server::Output;
use litemcp::testing::Client;

use super::{Confirm, Counter, MOMENT, await_status, insist, keyed, open_gate, start};
use crate::support::{Gate, Link, assert_says, builder, client, eventually};

#[derive(Clone, Default)]
struct Bank(Arc<Mutex<Vec<&'static str>>>);

#[derive(Default)]
struct Tx(RefCell<Vec<&'static str>>);

impl Bank {
    fn commit(&self, tx: &Tx) {
        self.0.lock().unwrap().append(&mut tx.0.borrow_mut());
    }

    fn entries(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().clone()
    }

    fn server(&self) -> ServerBuilder {
        let bank = self.clone();
        builder().transaction(
            |_| Ok(Tx::default()),
            move |tx| {
                bank.commit(&tx);
                Ok(())
            },
        )
    }
}

/// Debits, does `between`, and credits.
fn transfer(between: impl Fn(&CallContext) -> ToolResult<()> + Send + Sync + 'static) -> Tool {
    Tool::new("transfer", "", move |(), ctx| {
        let tx = ctx.state_per_call::<Tx>()?;
        tx.0.borrow_mut().push("debit");
        between(ctx)?;
        tx.0.borrow_mut().push("credit");
        Ok("transferred")
    })
}

fn busy_once() -> Tool {
    let runs = Counter::default();
    transfer(move |_| if runs.next() == 1 { Err(ToolError::rate_limited("later")) } else { Ok(()) })
}

fn asking() -> Tool {
    transfer(|ctx| ctx.elicit::<Confirm>("sure", "Sure?").map(drop))
}

fn willing(server: ServerBuilder) -> Client {
    client(server).with_answer("sure", Answer::Accepted(json!({"yes": true})))
}

fn second_runs() -> [Tool; 5] {
    [
        busy_once().retry_safe(),
        busy_once().task().retry_safe(),
        asking(),
        asking().retry_safe(),
        asking().task(),
    ]
}

#[test]
fn a_write_that_was_rolled_back_is_made_again() {
    for tool in second_runs() {
        let bank = Bank::default();
        let client = willing(bank.server().register(tool));
        assert_eq!(insist::<String>(&client, "transfer", &keyed("k")).unwrap(), "transferred");
        assert_eq!(bank.entries(), ["debit", "credit"]);
    }
}

#[test]
fn a_step_outside_any_transaction_is_still_skipped() {
    let plain = builder().state_per_call(|_| Ok(0_u8)).around(|call, next| next.run(call));
    for server in [plain, Bank::default().server().state_per_call(|_| Ok(0_u8))] {
        let mails = Counter::default();
        let tool = Tool::new("mail", "", move |(), ctx| {
            ctx.state_per_call::<u8>()?;
            let sent = ctx.once("mail", || Ok(mails.next()))?;
            // Only one of the two servers has a transaction.
            let _ = ctx.state_per_call::<Tx>();
            ctx.elicit::<Confirm>("sure", "Sure?").map(|_| json!(sent))
        });
        assert_eq!(willing(server.register(tool)).call::<u8>("mail", ()).unwrap(), 1);
    }
}

#[test]
fn a_task_that_moves_commits_once_and_whole() {
    let (bank, gate, link) = (Bank::default(), Gate::default(), Link::new());
    let returned = Counter::default();
    let replica = |gate: &Gate, link: &Link| {
        let (gate, returned) = (gate.clone(), returned.clone());
        let tool = transfer(move |_| {
            gate.pass();
            Ok(())
        });
        let server = bank.server().register(tool.task().idempotent(true)).on_call(move |event| {
            (event.method == "tasks/run").then(|| returned.next());
        });
        client(server.store(link.clone()).task_lease(MOMENT * 8)).with_tasks()
    };
    let (paused, other) = (replica(&gate, &link), replica(&open_gate(), &link.another()));
    let id = start(&paused, "transfer");
    gate.await_arrivals(1);
    link.cut(true);
    await_status(&other, &id, "completed");
    // It does not know yet that it has lost its lease.
    gate.open();
    eventually(|| returned.get() == 2);
    assert_eq!(bank.entries(), ["debit", "credit"]);
}

#[test]
fn a_task_that_is_lost_after_its_commit_does_not_run_again() {
    let (bank, link) = (Bank::default(), Link::new());
    let tool = || transfer(|ctx| ctx.once("step", || Ok(()))).task().idempotent(true);
    let dying = builder().register(tool()).store(link.clone()).task_lease(MOMENT * 8).transaction(
        |_| Ok(Tx::default()),
        {
            let (bank, link) = (bank.clone(), link.clone());
            move |tx| {
                bank.commit(&tx);
                link.cut(true);
                Ok(())
            }
        },
    );
    let other = client(bank.server().register(tool()).store(link.another())).with_tasks();
    let id = start(&client(dying).with_tasks(), "transfer");
    assert_says(&await_status(&other, &id, "failed")["statusMessage"], "outcome is unknown");
    assert_eq!(bank.entries(), ["debit", "credit"]);
}

#[test]
fn nothing_but_a_success_is_committed() {
    let bank = Bank::default();
    let done = || transfer(|_| Ok(()));
    let late = transfer(|ctx| {
        eventually(|| ctx.is_cancelled());
        Ok(())
    });
    let events = crate::support::Events::default();
    for server in [
        bank.server().register(transfer(|_| Err("no".into()))),
        bank.server().register(transfer(|_| panic!("as asked"))),
        bank.server().register(asking()),
        bank.server().register(done().output(zod::integer())),
        bank.server().register(done()).max_result_bytes(2),
        bank.server().register(done()).around(|call, next| next.run(call).and(Err("no".into()))),
        events.watch(bank.server()).register(late.retry_safe().timeout(MOMENT)),
    ] {
        assert!(insist::<String>(&client(server), "transfer", &keyed("k")).is_err());
    }
    let fallback = bank.server().register(transfer(|_| Err("no".into())));
    let fallback = client(
        fallback.around(|call, next| next.run(call).or_else(|_| Output::of_tool("instead"))),
    );
    assert_eq!(fallback.call::<String>("transfer", ()).unwrap(), "instead");
    assert_eq!(bank.entries(), [""; 0]);

    let retrying = bank
        .server()
        .register(busy_once())
        .around(|call, next| next.run(call).or_else(|_| next.run(call)));
    client(retrying).call::<String>("transfer", ()).unwrap();
    assert_eq!(bank.entries(), ["debit", "credit"]);
}

#[test]
fn a_commit_that_fails_is_the_outcome() {
    let commits = Counter::default();
    let counted = commits.clone();
    let server = builder().around(|call, next| next.run(call)).transaction(
        |_| Ok(Tx::default()),
        move |_| {
            counted.next();
            Err(ToolError::upstream("the database is gone"))
        },
    );
    let client = client(server.register(transfer(|_| Ok(())).retry_safe()));
    for _ in 0..2 {
        assert_says(
            client.call::<String>("transfer", keyed("k")).unwrap_err(),
            "is gone; its outcome is unknown",
        );
    }
    assert_eq!(commits.get(), 1);
}

/// Notes an entry.
#[tool]
fn note(tx: &mut Tx) -> usize {
    tx.0.get_mut().push("note");
    tx.0.get_mut().len()
}

#[test]
fn a_handler_can_borrow_it_mutably_but_not_what_calls_share() {
    let bank = Bank::default();
    assert_eq!(client(bank.server().include(module_path!())).call::<u8>("note", ()).unwrap(), 1);
    assert_eq!(bank.entries(), ["note"]);
    assert_says(
        builder().include(module_path!()).build().unwrap_err(),
        "only a value of `.transaction(..)`",
    );
}

#[test]
fn a_second_try_commits_nothing_without_what_middleware_had_written() {
    for (has_fee, entries) in [(true, &[][..]), (false, &["debit", "credit"])] {
        let bank = Bank::default();
        let server = bank.server().register(busy_once()).around(move |call, next| {
            if has_fee {
                call.context().state_per_call::<Tx>()?.0.borrow_mut().push("fee");
            }
            next.run(call).or_else(|_| next.run(call))
        });
        assert_eq!(client(server).call::<String>("transfer", ()).is_err(), has_fee);
        assert_eq!(bank.entries(), entries);
    }
}
