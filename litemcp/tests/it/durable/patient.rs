//! Tasks for a client that does not speak the extension.

use std::thread;

use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use litemcp::testing::Client;

use super::{Confirm, Counter, MOMENT, insist, keyed, open_gate, work};
use crate::support::{
    Events, Gate, Link, PATIENCE, Running, assert_says, builder, call, client, dispatch,
    eventually, post_with,
};

#[test]
fn a_quick_one_gives_its_result_and_progress_and_the_next_call_starts_anew() {
    let client = client(builder().register(work(&open_gate()).task()));
    for run in [1, 2] {
        assert_eq!(client.call::<u32>("work", ()).unwrap(), run);
        assert_eq!(client.take_progress().len(), 1);
    }
}

#[test]
fn a_long_one_says_how_far_it_is_and_the_same_call_collects_it_once() {
    let gate = Gate::default();
    let client = client(
        builder().register(work(&gate).task()).task_patience(MOMENT).tool_timeout(MOMENT * 10),
    );
    assert!(client.call::<u32>("work", ()).is_err());
    gate.await_arrivals(1);
    for _ in 0..12 {
        client.take_progress();
        let error = client.call::<u32>("work", ()).unwrap_err();
        assert_eq!((error.code(), error.is_retryable()), (ErrorCode::Timeout, true));
        assert_says(&error, "(1 of 4: sorting). Call it again with the same arguments");
        assert_eq!(client.take_progress()[0].message, "sorting");
    }
    gate.open();
    assert_eq!(insist::<u32>(&client, "work", &json!({})).unwrap(), 1);
    assert_eq!(insist::<u32>(&client, "work", &json!({})).unwrap(), 2);
}

#[test]
fn another_caller_or_other_arguments_are_another_call() {
    let gate = Gate::default();
    let client = client(builder().register(work(&gate).task()).task_patience(MOMENT));
    for (caller, n) in [("a", 1), ("a", 1), ("b", 1), ("a", 2), ("b", 1)] {
        assert!(
            client.with_caller(Caller::new(caller)).call::<u32>("work", json!({"n": n})).is_err()
        );
    }
    gate.await_arrivals(3);
    assert_eq!(gate.arrivals(), 3);
    gate.open();
}

#[test]
fn all_who_wait_get_the_one_result_on_whichever_replica() {
    let (gate, link) = (Gate::default(), Link::new());
    let replicas = [(); 3].map(|()| {
        client(builder().register(work(&gate).task()).task_patience(PATIENCE).store(link.another()))
    });
    thread::scope(|scope| {
        let all = replicas
            .each_ref()
            .map(|replica| scope.spawn(|| replica.call::<u32>("work", ()).unwrap()));
        for replica in &replicas {
            eventually(|| !replica.take_progress().is_empty());
        }
        gate.open();
        assert_eq!(all.map(|one| one.join().unwrap()), [1; 3]);
    });
    assert_eq!(gate.arrivals(), 1);
}

#[test]
fn it_outlives_a_disconnect_and_waits_ten_minutes_to_be_collected() {
    let (gate, link) = (Gate::default(), Link::new());
    let server = Running::new(
        builder().register(work(&gate).task()).store(link.clone()).task_patience(MOMENT),
    );
    let (mut connection, message) = (server.connect(), call("work", json!({})));
    connection.send(post_with(&[], &message)).response();
    drop(connection);
    gate.open();
    eventually(|| link.contents()[0].1.contains("ended"));
    assert!((500..=600).contains(&link.contents()[0].2.as_secs()));
    assert_eq!(server.post(&[], &message).structured()["result"], 1);
}

#[test]
fn its_own_time_limit_ends_it() {
    let stopped = Counter::default();
    let endless = Tool::new("endless", "Goes on", {
        let stopped = stopped.clone();
        move |(), ctx| {
            eventually(|| ctx.is_cancelled());
            Ok(json!(stopped.next()))
        }
    });
    let error = client(builder().register(endless.task().timeout(MOMENT * 4)))
        .call::<u32>("endless", ())
        .unwrap_err();
    assert_eq!((error.code(), error.is_retryable()), (ErrorCode::Timeout, false));
    assert_says(error, "200ms (`timeout_ms`)");
    eventually(|| stopped.get() == 1);
}

#[test]
fn its_questions_are_rounds_of_the_call() {
    let steps = Counter::default();
    let job = Tool::new("job", "Asks twice", move |(), ctx| {
        let step = ctx.once("step", || Ok(steps.next()))?;
        let first = ctx.elicit::<Confirm>("first", "Sure?")?.accepted().map(|answer| answer.yes);
        Ok(json!([step, first, ctx.elicit::<Confirm>("second", "Quite?")?.accepted().is_some()]))
    });
    let client = client(builder().register(job.task()))
        .with_answer("first", Answer::Accepted(json!({"yes": true})))
        .with_answer("second", Answer::Declined);
    assert_eq!(client.call::<(u8, bool, bool)>("job", ()).unwrap(), (1, true, false));
}

#[test]
fn middleware_wraps_the_run_and_observers_get_its_cause() {
    let events = Events::default();
    let failing = Tool::new("job", "Fails", |(), _| {
        Err::<(), _>(ToolError::upstream("down").with_source("no route"))
    });
    let server = builder()
        .register(failing.task())
        .around(|call, next| next.run(call).map_err(|error| error.retry_after_ms(7)));
    let error = client(events.watch(server)).call::<()>("job", ()).unwrap_err();
    assert_eq!(json!(error)["retryAfterMs"], 7);
    let mut seen = events.take_at_least(2);
    seen.sort();
    assert_eq!(seen, ["tasks/run job Failed: no route", "tools/call job Failed: no route"]);
}

#[test]
fn one_that_demands_the_extension_refuses_other_clients() {
    let gate = open_gate();
    let server = builder().register(work(&gate).task_required()).build().unwrap();
    let mut older = call("work", json!({}));
    older["params"]["_meta"][crate::support::CAPABILITIES_KEY] =
        json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    assert_eq!(dispatch(&server, older)["error"]["code"], -32021);
    assert_says(
        Client::new(server).call::<u32>("work", ()).unwrap_err(),
        "io.modelcontextprotocol/tasks",
    );
    assert_eq!(gate.arrivals(), 0);
}

#[test]
fn with_a_key_it_is_one_task_for_both_kinds_of_client() {
    let client = client(builder().register(work(&open_gate()).task().retry_safe()));
    assert_eq!(client.call::<u32>("work", keyed("k")).unwrap(), 1);
    assert_eq!(client.call::<u32>("work", keyed("k")).unwrap(), 1);
    assert_eq!(client.with_tasks().call::<u32>("work", keyed("k")).unwrap(), 1);
    let id = || {
        client
            .with_tasks()
            .request("tools/call", json!({"name": "work", "arguments": keyed("new")}))
            .unwrap()["taskId"]
            .take()
    };
    assert_eq!(id(), id());
}
