//! Tasks for a client that does not speak the extension.

use std::thread;

use litemcp::elicitation::Answer;
use litemcp::prelude::*;
use litemcp::testing::Client;

use super::{Confirm, Counter, MOMENT, insist, keyed, open_gate, resuming, work};
use crate::support::{
    Events, Gate, Link, PATIENCE, Running, assert_says, builder, call, client, dispatch,
    eventually, failure, post_with, published, request,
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
fn a_long_one_says_how_far_it_is_and_its_id_gives_the_result_again_and_again() {
    let gate = Gate::default();
    let client = client(
        builder().register(work(&gate).task()).task_patience(MOMENT).tool_timeout(MOMENT * 10),
    );
    assert_eq!(published(&client, "work")["inputSchema"].get("required"), None);
    let again = resuming(&client.call::<u32>("work", ()).unwrap_err());
    gate.await_arrivals(1);
    for _ in 0..12 {
        client.take_progress();
        let error = client.call::<u32>("work", &again).unwrap_err();
        assert_eq!((error.code(), error.is_retryable()), (ErrorCode::Timeout, true));
        assert_says(&error, "(1 of 4: sorting). Call it again with the same arguments");
        assert_says(&error, &format!("\"resume_task\": {}", again["resume_task"]));
        assert_eq!(client.take_progress()[0].message, "sorting");
    }
    gate.open();
    assert_eq!(insist::<u32>(&client, "work", &again).unwrap(), 1);
    for (run, blank) in
        [(2, json!({})), (3, json!({"resume_task": ""})), (4, json!({"resume_task": null}))]
    {
        assert_eq!(insist::<u32>(&client, "work", &blank).unwrap(), run);
        assert_eq!(client.call::<u32>("work", &again).unwrap(), 1);
    }
}

#[test]
fn equal_arguments_never_give_a_read_only_or_idempotent_tool_a_stale_result() {
    for hint in [Tool::read_only, Tool::idempotent] {
        let (gate, link) = (Gate::default(), Link::new());
        let server = builder().register(hint(work(&gate), true).task()).store(link.clone());
        let client = client(server.task_patience(MOMENT));
        let first = resuming(&client.call::<u32>("work", ()).unwrap_err());
        gate.await_arrivals(1);
        gate.open();
        eventually(|| link.contents()[0].1.contains("ended"));
        assert_eq!(insist::<u32>(&client, "work", &json!({})).unwrap(), 2);
        assert_eq!(client.call::<u32>("work", &first).unwrap(), 1);
    }
}

#[test]
fn equal_arguments_are_a_conflict_for_any_other_until_its_result_is_collected() {
    let (gate, link) = (Gate::default(), Link::new());
    let events = Events::default();
    let server =
        Running::new(events.watch(builder()).register(work(&gate).task()).store(link.clone()));
    let mut connection = server.connect();
    connection.send(post_with(&[], call("work", json!({}))));
    gate.await_arrivals(1);
    drop(connection);
    events.take_at_least(1);
    let conflict = || failure(&server.post(&[], call("work", json!({}))).json()).clone();
    let running = conflict();
    assert_eq!((&running["code"], &running["retryable"]), (&json!("conflict"), &json!(false)));

    // Its reply is lost.
    gate.open();
    eventually(|| link.contents()[0].1.contains("ended"));
    assert!(link.contents()[0].2.as_secs() > 23 * 3600);
    assert_eq!(conflict(), running);
    assert_eq!(
        server.post(&[], call("work", running["details"].clone())).structured()["result"],
        1
    );
    assert_eq!(server.post(&[], call("work", json!({}))).structured()["result"], 2);
}

#[test]
fn another_caller_or_other_arguments_are_another_call_and_an_id_is_of_one_caller_and_tool() {
    let gate = Gate::default();
    let server = builder().register(work(&gate).task()).register(gate.tool().task());
    let client = client(server.task_patience(MOMENT));
    let [a, b] = ["a", "b"].map(|id| client.with_caller(Caller::new(id)));
    let errors = [(&a, 1), (&b, 1), (&a, 2), (&a, 1)]
        .map(|(client, n)| client.call::<u32>("work", json!({"n": n})).unwrap_err());
    assert_eq!(
        errors.each_ref().map(|error| error.code().as_str()),
        ["timeout", "timeout", "timeout", "conflict"]
    );
    gate.await_arrivals(3);
    gate.open();
    let again = resuming(&errors[0]);
    for (client, tool, arguments) in
        [(&b, "work", &again), (&a, "wait", &again), (&a, "work", &json!({"resume_task": "x"}))]
    {
        assert_eq!(client.call::<Value>(tool, arguments).unwrap_err().code(), ErrorCode::NotFound);
    }
    assert_eq!(gate.arrivals(), 3);
}

#[test]
fn all_who_wait_get_the_one_result_on_whichever_replica() {
    let (gate, link) = (Gate::default(), Link::new());
    let replica = |patience| {
        client(builder().register(work(&gate).task()).task_patience(patience).store(link.another()))
    };
    let again = resuming(&replica(MOMENT).call::<u32>("work", ()).unwrap_err());
    let replicas = [(); 3].map(|()| replica(PATIENCE));
    thread::scope(|scope| {
        let all = replicas
            .each_ref()
            .map(|replica| scope.spawn(|| replica.call::<u32>("work", &again).unwrap()));
        for replica in &replicas {
            eventually(|| !replica.take_progress().is_empty());
        }
        gate.open();
        assert_eq!(all.map(|one| one.join().unwrap()), [1; 3]);
    });
    assert_eq!(gate.arrivals(), 1);
}

#[test]
fn cancelling_the_call_that_waits_cancels_the_task() {
    for is_in_session in [true, false] {
        let stages = Counter::default();
        let (counted, seen) = (stages.clone(), stages.clone());
        let endless = Tool::new("endless", "Goes on", move |(), ctx| {
            counted.next();
            eventually(|| ctx.is_cancelled());
            Ok(json!(counted.next()))
        });
        let server = builder().register(endless.task()).task_patience(PATIENCE).build().unwrap();
        let (session, message) =
            (server.session(None, |_| {}), call("endless", json!({})).to_string());
        if is_in_session {
            session
                .receive(request("initialize", json!({})).to_string().as_bytes())
                .reply_to(|_| {});
            thread::scope(|scope| {
                scope.spawn(|| session.receive(message.as_bytes()).reply_to(|_| {}));
                eventually(|| stages.get() == 1);
                let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
                session.receive(cancel.to_string().as_bytes()).reply_to(|_| {});
            });
        } else {
            server
                .receive(message.as_bytes())
                .cancelled_when(move || seen.get() > 0)
                .reply_to(|_| {});
        }
        eventually(|| stages.get() == 2);
    }
}

#[test]
fn with_a_key_it_gives_the_real_outcome_after_its_time_limit() {
    let gate = Gate::default();
    let tool = work(&gate).task().retry_safe().timeout(MOMENT * 4);
    let client = client(builder().register(tool).task_patience(PATIENCE));
    let error = client.call::<u32>("work", keyed("k")).unwrap_err();
    assert_eq!((error.code(), error.is_retryable()), (ErrorCode::Timeout, true));
    gate.open();
    assert_eq!(client.call::<u32>("work", keyed("k")).unwrap(), 1);
    assert_eq!(client.with_tasks().call::<u32>("work", keyed("k")).unwrap(), 1);
}

#[test]
fn a_schema_that_has_the_argument_already_is_a_start_up_error() {
    let tool = work(&open_gate()).input(zod::object().field("resume_task", zod::string()));
    assert_says(builder().register(tool.task()).build().unwrap_err(), "rename yours");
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
