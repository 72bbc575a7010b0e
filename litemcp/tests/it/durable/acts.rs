//! Ordinary programs in which a guess at what has acted would act twice, or lose a result.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use litemcp::server::Definition;
use litemcp::testing::Client;

use super::{Confirm, Counter, MOMENT, await_status, insist, keyed, start};
use crate::support::{Running, assert_says, builder, call, client, latest};

struct Tx;

fn with_transaction() -> ServerBuilder {
    builder().transaction(|_| Ok(Tx), |_| Ok(()))
}

fn auditing() -> ServerBuilder {
    with_transaction().around(|call, next| {
        call.context().state_per_call::<Tx>()?;
        next.run(call)
    })
}

fn willing(server: ServerBuilder) -> Client {
    client(server).with_answer("sure", Answer::Accepted(json!({"yes": true})))
}

fn counting(acts: &Counter) -> Tool {
    let acts = acts.clone();
    Tool::new("act", "", move |(), _| Ok(json!(acts.next())))
}

#[test]
fn a_step_before_a_429_is_not_repeated() {
    type Make = fn(Tool) -> Tool;
    let makers: [Make; 3] = [|tool| tool, Tool::task, Tool::retry_safe];
    for (make, takes_transaction) in
        makers.into_iter().flat_map(|make| [(make, false), (make, true)])
    {
        let charges = Counter::default();
        let counted = charges.clone();
        let tool = Tool::new("act", "", move |(), ctx| {
            takes_transaction.then(|| ctx.state_per_call::<Tx>()).transpose()?;
            ctx.once("charge", || Ok(counted.next()))?;
            Err::<(), _>(ToolError::from_http_status(429, Some("3"), "busy"))
        });
        let error =
            insist::<()>(&client(with_transaction().register(make(tool))), "act", &keyed("k"))
                .unwrap_err();
        assert_eq!(charges.get(), 1);
        if error.code() != ErrorCode::Internal {
            assert_eq!(error.retry_after(), Some(Duration::from_secs(3)));
        }
    }
}

/// Middleware bills after the handler. Then it refuses once, or its commit fails once.
fn billing(commit_fails: bool) -> ServerBuilder {
    let (commits, bills) = (Counter::default(), Counter::default());
    let fail_if = |fails| if fails { Err(ToolError::rate_limited("later")) } else { Ok(()) };
    let commit = move |_| fail_if(commit_fails && commits.next() == 1);
    builder().transaction(|_| Ok(Tx), commit).around(move |call, next| {
        let output = next.run(call)?;
        call.context().state_per_call::<Tx>()?;
        fail_if(!commit_fails && bills.next() == 1).map(|()| output)
    })
}

#[test]
fn what_middleware_rolls_back_does_not_undo_the_handler() {
    for commit_fails in [false, true] {
        let acts = Counter::default();
        let paying = client(billing(commit_fails).register(counting(&acts).retry_safe()));
        assert_eq!(insist::<u8>(&paying, "act", &keyed("k")).unwrap(), 1);

        let counted = acts.clone();
        let delete = Tool::new("delete", "", move |(), ctx| {
            ctx.elicit::<Confirm>("sure", "Sure?").map(|_| json!(counted.next()))
        });
        let server = billing(commit_fails).register(delete).build().unwrap();
        let mut message = latest(call("delete", json!({})));
        let asked = crate::support::dispatch(&server, &message);
        message["params"]["requestState"] = asked["result"]["requestState"].clone();
        message["params"]["inputResponses"] =
            json!({"sure": {"action": "accept", "content": {"yes": true}}});
        for code in ["rate_limited", "conflict"] {
            let reply = crate::support::dispatch(&server, &message);
            let error = crate::support::failure(&reply);
            assert_eq!((&error["code"], &error["retryable"]), (&json!(code), &json!(false)));
        }
        assert_eq!(acts.get(), 2);
    }
}

#[test]
fn a_step_before_the_handler_takes_the_transaction_of_middleware_is_remembered() {
    let mails = Counter::default();
    let tool = Tool::new("act", "", move |(), ctx| {
        let sent = ctx.once("mail", || Ok(mails.next()))?;
        ctx.state_per_call::<Tx>()?;
        ctx.elicit::<Confirm>("sure", "Sure?").map(|_| json!(sent))
    });
    assert_eq!(willing(auditing().register(tool)).call::<u8>("act", ()).unwrap(), 1);
}

/// A value whose maker takes the transaction.
struct Repository;

#[test]
fn a_purge_never_deletes_what_was_not_counted() {
    type Take = fn(&CallContext) -> Result<(), ToolError>;
    let takes: [Take; 3] = [
        |_| Ok(()),
        |ctx| ctx.state_per_call::<Tx>().map(drop),
        |ctx| ctx.state_per_call::<Repository>().map(drop),
    ];
    for (way, take) in takes.into_iter().enumerate() {
        let (listings, events) = (Counter::default(), Arc::new(Mutex::new(Vec::new())));
        let purge = Tool::new("purge", "", move |(), ctx| {
            take(ctx)?;
            let files = ctx.once("files", || Ok(listings.next()))?;
            ctx.elicit::<Confirm>("sure", "Sure?").map(|_| json!(files))
        });
        let log = Arc::clone(&events);
        let server = with_transaction()
            .state_per_call(|ctx| ctx.state_per_call::<Tx>().map(|_| Repository))
            .around(|call, next| {
                call.context().state_per_call::<Repository>().and_then(|_| next.run(call))
            })
            .on_call(move |event| log.lock().unwrap().extend(event.error.map(ToString::to_string)));
        let client = willing(server.register(purge));
        if way == 0 {
            assert_eq!(client.call::<u8>("purge", ()).unwrap(), 1);
            continue;
        }
        for _ in 0..2 {
            let error = client.call::<u8>("purge", ()).unwrap_err();
            assert_says(&error, "the step \"files\"");
            assert_says(&error, "needs no `once`");
            assert_says(&error, "`ctx.outside_transaction().once(..)`");
        }
        let count = |text| events.lock().unwrap().iter().filter(|one| one.contains(text)).count();
        crate::support::eventually(|| {
            count("neither be skipped") == 2 && count("next run fails") > 0
        });
        assert_eq!(count("next run fails"), 1);
    }
}

#[test]
fn a_step_of_middleware_within_its_transaction_is_not_skipped() {
    let server = with_transaction().around(|call, next| {
        call.context().once("bill", || call.context().state_per_call::<Tx>().map(drop))?;
        next.run(call)
    });
    let tool = Tool::new("act", "", |(), ctx| ctx.elicit::<Confirm>("sure", "Sure?").map(drop));
    assert_says(willing(server.register(tool)).call::<()>("act", ()).unwrap_err(), "\"bill\"");
}

/// Writes, waits, and writes again.
#[tool]
async fn write_twice(writes: &Counter) {
    writes.next();
    tokio::time::sleep(Duration::from_secs(60)).await;
    writes.next();
}

#[tokio::test]
async fn a_handler_that_middleware_drops_has_acted() {
    let writes = Counter::default();
    let server = builder()
        .register(Definition::of(write_twice))
        .state(writes.clone())
        .around_async(async |call, next| {
            let limited = tokio::time::timeout(MOMENT, next.run_async(call)).await;
            limited.unwrap_or_else(|_| Err(ToolError::timeout("too slow")))
        });
    let error = client(server).call_async::<()>("write_twice", ()).await.unwrap_err();
    assert_eq!((error.code(), error.is_retryable(), writes.get()), (ErrorCode::Timeout, false, 1));
}

/// Converts a file.
#[tool(task)]
fn convert(file: String, #[serde(default)] overwrite: bool, pages: Option<u8>) -> String {
    format!("converted {file}, {overwrite}, {pages:?}")
}

#[test]
fn an_id_stands_for_its_arguments_however_they_are_spelled() {
    let client = client(builder().register(Definition::of(convert)));
    let started = json!({"name": "convert", "arguments": {"file": "a.doc"}});
    let id = client.with_tasks().request("tools/call", started).unwrap()["taskId"].take();
    await_status(&client.with_tasks(), &id, "completed");
    let resume = |mut arguments: Value| {
        arguments["resume_task"] = id.clone();
        client.call::<String>("convert", arguments).map_err(|error| error.code())
    };
    for other in [json!({"file": "b.doc"}), json!({"file": "a.doc", "overwrite": true})] {
        assert_eq!(resume(other), Err(ErrorCode::Conflict));
    }
    let spelled_out = json!({"overwrite": false, "pages": null, "file": "a.doc"});
    assert_eq!(resume(spelled_out).unwrap(), "converted a.doc, false, None");
}

#[test]
fn a_result_outlives_a_refusal_whatever_values_the_handler_has_borrowed() {
    let (acts, deliveries) = (Counter::default(), Counter::default());
    let tool =
        Tool::new("act", "", move |(), ctx| ctx.state_per_call::<u8>().map(|_| json!(acts.next())));
    let server = builder().state_per_call(|_| Ok(0_u8)).around(move |call, next| {
        let output = next.run(call)?;
        if deliveries.next() == 1 { Err(ToolError::rate_limited("later")) } else { Ok(output) }
    });
    assert_eq!(
        insist::<u8>(&client(server.register(tool.retry_safe())), "act", &keyed("k")).unwrap(),
        1
    );
}

#[test]
fn a_refusal_to_deliver_a_task_invites_no_new_one() {
    let server = builder().register(counting(&Counter::default()).task()).around(|call, next| {
        if call.is_replay() { Err(ToolError::rate_limited("later")) } else { next.run(call) }
    });
    let client = client(server).with_tasks();
    let ended = await_status(&client, &start(&client, "act"), "completed");
    assert_eq!(ended["result"]["structuredContent"]["error"]["retryable"], false);
}

/// Names the tenant.
#[tool(retry_safe)]
async fn whose(ctx: &CallContext) -> Result<String, ToolError> {
    let head = ctx.request().cloned().ok_or("no head")?;
    let read = move || {
        std::thread::sleep(MOMENT);
        head.header("x-tenant").unwrap_or_default().to_owned()
    };
    tokio::task::spawn_blocking(read).await.or_internal("no thread")
}

#[test]
fn a_header_that_is_read_on_another_thread_binds_the_record() {
    let server = builder().register(Definition::of(whose)).store(litemcp::store::Memory::new());
    let server = Running::new(server.around_async(async |call, next| next.run_async(call).await));
    let ask = |tenant| server.post(&[tenant], call("whose", keyed("k"))).body;
    assert_says(ask("X-Tenant: acme"), "acme");
    let other = ask("X-Tenant: globex");
    assert!(other.contains("with_tenant") && !other.contains("acme"), "{other}");
}

#[test]
fn middleware_that_retries_after_a_success_repeats_nothing() {
    #[derive(Default)]
    struct Writes(Counter);

    for is_in_transaction in [false, true] {
        let (acts, audits) = (Counter::default(), Counter::default());
        let (direct, committed) = (acts.clone(), acts.clone());
        let tool = Tool::new("act", "", move |(), ctx| {
            Ok(json!(if is_in_transaction {
                ctx.state_per_call::<Writes>()?.0.next()
            } else {
                direct.next()
            }))
        });
        let commit = move |writes: Writes| {
            (0..writes.0.get()).for_each(|_| _ = committed.next());
            Ok(())
        };
        let server = builder()
            .transaction(|_| Ok(Writes::default()), commit)
            .around(|call, next| match next.run(call) {
                Err(error) if error.is_retryable() => next.run(call),
                result => result,
            })
            .around(move |call, next| {
                let output = next.run(call)?;
                if audits.next() == 1 { Err(ToolError::upstream("no audit")) } else { Ok(output) }
            });
        let result = client(server.register(tool.retry_safe())).call::<u8>("act", keyed("k"));
        assert_eq!((result.unwrap(), acts.get()), (1, 1));
    }
}

#[test]
fn middleware_cannot_ask_once_the_handler_has_acted() {
    let acts = Counter::default();
    let server = builder().register(counting(&acts)).around(|call, next| {
        let output = next.run(call)?;
        call.context().elicit::<Confirm>("sure", "Release it?").map(|_| output)
    });
    assert_says(willing(server).call::<u8>("act", ()).unwrap_err(), "ask before `next.run`");
    assert_eq!(acts.get(), 1);
}

#[test]
fn a_step_of_middleware_that_was_committed_is_skipped_in_a_replay() {
    let bills = Counter::default();
    let counted = bills.clone();
    let server = auditing().register(counting(&Counter::default()).retry_safe()).around(
        move |call, next| {
            call.context().once("bill", || Ok(counted.next()))?;
            next.run(call)
        },
    );
    let client = client(server);
    for _ in 0..2 {
        assert_eq!((client.call::<u8>("act", keyed("k")).unwrap(), bills.get()), (1, 1));
    }
}
