//! Processes that die, pause or shut down, and stores that fail.

use std::thread;

use litemcp::prelude::*;
use litemcp::store::{Memory, Store};
use litemcp::testing::Client;

use super::{Counter, MOMENT, await_status, get, insist, keyed, open_gate, resuming, start, work};
use crate::support::{
    Gate, Link, PATIENCE, Running, assert_says, builder, call, client, echo, eventually, failure,
};

fn replica(tool: Tool, link: &Link) -> Client {
    client(
        builder().register(tool).store(link.clone()).task_lease(MOMENT * 8).task_patience(MOMENT),
    )
}

#[test]
fn a_lease_is_renewed_for_as_long_as_the_handler_runs() {
    let (gate, link) = (Gate::default(), Link::new());
    let [a, b] = [(); 2].map(|()| {
        client(builder().register(work(&gate).task()).store(link.another()).task_lease(MOMENT * 30))
            .with_tasks()
    });
    let id = start(&a, "work");
    thread::sleep(MOMENT * 40);
    assert_eq!(get(&b, &id).unwrap()["status"], "working");
    gate.open();
    await_status(&b, &id, "completed");
}

#[test]
fn a_write_whose_process_is_gone_has_an_unknown_outcome_which_that_process_cannot_change() {
    let (gate, link) = (Gate::default(), Link::new());
    let (paused, other) = (
        replica(work(&gate).retry_safe(), &link),
        replica(work(&gate).retry_safe(), &link.another()),
    );
    thread::scope(|scope| {
        let first = scope.spawn(|| insist::<u32>(&paused, "work", &keyed("k")));
        gate.await_arrivals(1);
        link.cut(true);
        assert_says(insist::<u32>(&other, "work", &keyed("k")).unwrap_err(), "outcome is unknown");
        link.cut(false);
        gate.open();
        assert_says(first.join().unwrap().unwrap_err(), "outcome is unknown");
    });
    assert_says(other.call::<u32>("work", keyed("k")).unwrap_err(), "outcome is unknown");
    assert_eq!(gate.arrivals(), 1);
}

/// Its first step is counted, and it then waits for `gate`. It gives that count and its caller's scopes.
fn stepwise(steps: &Counter, gate: &Gate) -> Tool {
    let (steps, gate) = (steps.clone(), gate.clone());
    let tool = Tool::new("job", "Steps", move |(), ctx| {
        let step = ctx.once("first", || Ok(steps.next()))?;
        gate.pass();
        Ok(json!([step, ctx.caller().map(|caller| caller.scopes().collect::<String>())]))
    });
    tool.idempotent(true)
}

#[test]
fn an_idempotent_call_goes_on_for_the_request_that_finds_it_without_its_finished_steps() {
    type Make = fn(Tool) -> Tool;
    for (make, is_task, has_extension) in [
        (Tool::task as Make, true, true),
        (Tool::task, true, false),
        (Tool::retry_safe, false, false),
    ] {
        let (steps, gate, link) = (Counter::default(), Gate::default(), Link::new());
        let caller = |scope| Caller::new("a").with_scopes([scope]);
        let dying = replica(make(stepwise(&steps, &gate)), &link).with_caller(caller("old"));
        let other = replica(make(stepwise(&steps, &open_gate())), &link.another())
            .with_caller(caller("new"));
        thread::scope(|scope| {
            let id = has_extension.then(|| start(&dying.with_tasks(), "job"));
            let first =
                scope.spawn(|| (!has_extension).then(|| dying.call::<Value>("job", keyed("k"))));
            let again = if is_task && !has_extension {
                let mut again = resuming(&first.join().unwrap().unwrap().unwrap_err());
                again["idempotency_key"] = json!("k");
                again
            } else {
                keyed("k")
            };
            gate.await_arrivals(1);
            link.cut(true);
            let result = match id {
                Some(id) => await_status(&other.with_tasks(), &id, "completed")["result"]["structuredContent"]["result"].take(),
                None => insist::<Value>(&other, "job", &again).unwrap()["result"].take(),
            };
            assert_eq!(result, json!([1, "new"]));
            gate.open();
        });
    }
}

#[test]
fn any_other_task_fails_and_its_old_process_is_cancelled() {
    let (link, stages) = (Link::new(), Counter::default());
    let endless = || {
        let stages = stages.clone();
        let tool = Tool::new("job", "Goes on", move |(), ctx| {
            stages.next();
            eventually(|| ctx.is_cancelled());
            Ok(json!(stages.next()))
        });
        tool.task()
    };
    let (paused, other) =
        (replica(endless(), &link).with_tasks(), replica(endless(), &link.another()).with_tasks());
    let id = start(&paused, "job");
    link.cut(true);
    let failed = await_status(&other, &id, "failed");
    assert_says(&failed["error"]["message"], "outcome is unknown");
    link.cut(false);
    eventually(|| stages.get() == 2);
    assert_eq!(get(&paused, &id).unwrap(), failed);
}

#[test]
fn a_shutdown_hands_an_idempotent_task_over_at_once_and_lets_any_other_finish() {
    let (steps, gate, link) = (Counter::default(), Gate::default(), Link::new());
    let server = |gate: &Gate| {
        let tools = builder().register(stepwise(&steps, gate).task()).register(work(gate).task());
        tools
            .store(link.another())
            .task_lease(PATIENCE * 10)
            .drain_timeout(PATIENCE)
            .build()
            .unwrap()
    };
    let (leaving, staying) = (server(&gate), Client::new(server(&open_gate())).with_tasks());
    let client = Client::new(leaving.clone()).with_tasks();
    let (movable, bound) = (start(&client, "job"), start(&client, "work"));
    gate.await_arrivals(2);
    leaving.shutdown();
    assert_eq!(
        await_status(&staying, &movable, "completed")["result"]["structuredContent"]["result"][0],
        1
    );
    assert_says(client.call::<u32>("work", ()).unwrap_err(), "shutting down");
    assert_eq!(get(&staying, &bound).unwrap()["status"], "working");
    gate.open();
    await_status(&staying, &bound, "completed");
}

#[test]
fn serving_ends_only_when_the_lease_of_a_stuck_task_has_been_given_up() {
    let (gate, link) = (Gate::default(), Link::new());
    let tools = || {
        builder()
            .register(work(&gate).task())
            .store(link.another())
            .task_lease(PATIENCE * 10)
            .task_patience(MOMENT)
    };
    let mut leaving = Running::new(tools().drain_timeout(MOMENT * 4));
    let again = failure(&leaving.post(&[], call("work", json!({}))).json())["details"].clone();
    gate.await_arrivals(1);
    leaving.handle.shutdown();
    leaving.join();
    assert_says(client(tools()).call::<u32>("work", again).unwrap_err(), "outcome is unknown");
    gate.open();
}

#[test]
fn while_the_store_is_down_only_what_needs_a_record_fails_and_before_it_runs() {
    let (gate, link) = (open_gate(), Link::new());
    let job = stepwise(&Counter::default(), &gate).task();
    let client =
        client(echo().register(work(&gate).retry_safe()).register(job).store(link.clone()));
    link.cut(true);
    client.call::<Value>("echo", ()).unwrap();
    for result in [
        client.call::<Value>("work", keyed("k")),
        client.call("job", ()),
        client.with_tasks().call("job", ()),
        get(&client.with_tasks(), &json!("0".repeat(64))),
    ] {
        let error = result.unwrap_err();
        assert_eq!((error.code(), error.is_retryable()), (ErrorCode::Upstream, true));
        assert_says(format!("{error:?}"), "the link is cut");
    }
    assert_eq!(gate.arrivals(), 0);
    link.cut(false);
    assert_eq!(client.call::<u32>("work", keyed("k")).unwrap(), 1);
}

#[test]
fn a_result_is_told_only_once_it_is_stored_however_long_that_takes() {
    let (gate, link) = (Gate::default(), Link::new());
    let client = replica(work(&gate).retry_safe(), &link);
    thread::scope(|scope| {
        let first = scope.spawn(|| client.call::<u32>("work", keyed("k")));
        gate.await_arrivals(1);
        link.cut(true);
        gate.open();
        assert!(first.join().unwrap().unwrap_err().is_retryable());
    });
    thread::sleep(MOMENT * 10);
    link.cut(false);
    assert_eq!(insist::<u32>(&client, "work", &keyed("k")).unwrap(), 1);
}

#[test]
fn a_write_whose_reply_is_lost_does_no_harm() {
    let link = Link::new();
    let runs = Counter::default();
    let order = Tool::new("order", "Orders", {
        let link = link.clone();
        move |(), ctx| {
            link.lose_next_reply();
            let run = ctx.once("step", || Ok(runs.next()))?;
            link.lose_next_reply();
            Ok(json!(run))
        }
    });
    let client = replica(order.retry_safe(), &link);
    link.lose_next_reply();
    assert_eq!(client.call::<u32>("order", keyed("k")).unwrap_err().code(), ErrorCode::Upstream);
    assert_eq!(insist::<u32>(&client, "order", &keyed("k")).unwrap(), 1);
}

#[test]
fn a_store_that_loses_a_running_record_does_not_make_its_request_run_again() {
    let (gate, link) = (Gate::default(), Link::new());
    let client = client(builder().register(work(&gate).retry_safe()).store(link.clone()));
    thread::scope(|scope| {
        let first = scope.spawn(|| client.call::<u32>("work", keyed("k")));
        gate.await_arrivals(1);
        eventually(|| {
            link.contents().iter().all(|(key, value, left)| {
                link.swap(key, Some(value.as_bytes()), None, *left).unwrap()
            })
        });
        gate.open();
        assert_says(first.join().unwrap().unwrap_err(), "outcome is unknown");
    });
    assert_eq!(gate.arrivals(), 1);
}

#[test]
fn a_full_store_refuses_new_work_and_keeps_its_promises() {
    let gate = Gate::default();
    let quick = Tool::new("quick", "", |arguments: Value, _| Ok(arguments["n"].to_string()));
    let tools = builder().register(work(&gate).task()).register(quick.retry_safe());
    let client = client(tools.store(Memory::with_capacity(32 << 10))).with_tasks();
    let (running, send) = (start(&client, "work"), |n: usize| {
        client.call::<String>("quick", json!({"n": n, "idempotency_key": n.to_string()}))
    });
    let count = (0..1000).take_while(|&n| send(n).is_ok()).count();
    assert!(count > 20);
    assert_eq!(send(count).unwrap_err().code(), ErrorCode::RateLimited);
    assert!((0..count).all(|n| send(n).unwrap() == n.to_string()));
    gate.open();
    await_status(&client, &running, "completed");
}

#[test]
fn a_retry_whose_claim_is_in_doubt_keeps_the_steps_that_had_finished() {
    let (link, charges, runs) = (Link::new(), Counter::default(), Counter::default());
    let tool = Tool::new("pay", "", move |(), ctx| {
        let charge = ctx.once("charge", || Ok(charges.next()))?;
        if runs.next() == 1 { Err(ToolError::rate_limited("later")) } else { Ok(json!(charge)) }
    });
    let client = client(builder().register(tool.task().retry_safe()).store(link.clone()));
    assert_says(client.call::<u32>("pay", keyed("k")).unwrap_err(), "later");
    link.lose_next_reply();
    assert_says(client.call::<u32>("pay", keyed("k")).unwrap_err(), "cannot reach its store");
    assert_eq!(insist::<u32>(&client, "pay", &keyed("k")).unwrap(), 1);
}

#[test]
fn a_late_signal_of_a_cancelled_task_spares_the_next_one() {
    let (gate, link) = (Gate::default(), Link::new());
    let [a, b] = [link.clone(), link.another()].map(|link| replica(work(&gate).task(), &link));
    let first = resuming(&a.call::<u32>("work", ()).unwrap_err());
    a.with_tasks().request("tasks/cancel", json!({"taskId": first["resume_task"]})).unwrap();
    assert_says(a.call::<u32>("work", first).unwrap_err(), "cancelled");
    let second = resuming(&b.call::<u32>("work", ()).unwrap_err());
    link.repeat_signals();
    thread::sleep(MOMENT);
    gate.open();
    assert_eq!(insist::<u32>(&b, "work", &second).unwrap(), 1);
}
