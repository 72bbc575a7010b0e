//! `ServerCore::receive`, as a transport of the user's own uses it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use litemcp::prelude::*;
use litemcp::server::Incoming;

use crate::support::{
    Gate, PATIENCE, assert_says, builder, call, dispatch, eventually, failure, request,
};

fn with_progress(name: &str) -> Vec<u8> {
    request("tools/call", json!({"name": name, "_meta": {"progressToken": 1}}))
        .to_string()
        .into_bytes()
}

/// Answers the message, and puts all that comes back into `outbox`.
fn answer(incoming: Incoming<'_>, outbox: &mpsc::Sender<Value>) {
    let outbox = outbox.clone();
    let send = move |message: &[u8]| outbox.send(serde_json::from_slice(message).unwrap()).unwrap();
    incoming.notifications_to(send.clone()).reply_to(send);
}

#[test]
fn a_caller_has_scopes_and_progress_comes_before_the_reply() {
    let secret = Tool::new("secret", "", |(), ctx| {
        ctx.progress(1, None, "");
        Ok("42")
    });
    let server = builder()
        .register(secret.scopes(["admin"]))
        .authenticate(|_| Err("no".into()))
        .build()
        .unwrap();
    let ((outbox, inbox), message) = (mpsc::channel(), with_progress("secret"));
    answer(server.receive(&message), &outbox);
    answer(server.receive(&message).caller(Caller::new("a").with_scopes(["admin"])), &outbox);
    let [refused, progress, reply] = &inbox.try_iter().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(failure(refused)["code"], "forbidden");
    assert_eq!(progress["method"], "notifications/progress");
    assert_eq!(reply["result"]["content"][0]["text"], "42");
}

#[test]
fn after_a_cancellation_nothing_is_sent() {
    let cancelled = Arc::new(AtomicBool::new(false));
    let switch = Arc::clone(&cancelled);
    let work = Tool::new("work", "", move |(), ctx| {
        ctx.progress(1, None, &ctx.is_cancelled().to_string());
        switch.store(true, Relaxed);
        eventually(|| ctx.is_cancelled());
        ctx.progress(2, None, "");
        Ok("late")
    });
    let (server, (outbox, inbox)) = (builder().register(work).build().unwrap(), mpsc::channel());
    answer(
        server.receive(&with_progress("work")).cancelled_when(move || cancelled.load(Relaxed)),
        &outbox,
    );
    let [progress] = &inbox.try_iter().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(progress["params"]["message"], "false");
}

#[test]
fn a_stuck_handler_is_answered_for_once_at_its_limit_or_at_the_end_of_a_shutdown() {
    for (limit, setting) in
        [(Duration::from_millis(20), "`timeout_ms`"), (Duration::MAX, "`drain_timeout`")]
    {
        let gate = Gate::default();
        let held = gate.clone();
        let stuck = Tool::new("stuck", "", move |(), ctx| {
            held.pass();
            ctx.progress(1, None, "");
            Ok("late")
        });
        let server =
            builder().register(stuck.timeout(limit)).drain_timeout(Duration::ZERO).build().unwrap();
        let ((outbox, inbox), own) = (mpsc::channel(), server.clone());
        let answering =
            thread::spawn(move || answer(own.receive(&with_progress("stuck")), &outbox));
        gate.await_arrivals(1);
        if limit == Duration::MAX {
            server.shutdown();
        }
        assert_says(failure(&inbox.recv_timeout(PATIENCE).unwrap()), setting);
        gate.open();
        answering.join().unwrap();
        assert_eq!(inbox.try_iter().count(), 0);
    }
}

#[test]
fn a_call_that_comes_too_late_for_a_shutdown_is_not_started() {
    let gate = Gate::default();
    let server = builder().register(gate.tool()).drain_timeout(Duration::ZERO).build().unwrap();
    server.shutdown();
    assert_eq!(failure(&dispatch(&server, call("wait", json!({}))))["retryable"], true);
    assert_eq!(gate.arrivals(), 0);
}

#[test]
fn a_later_shutdown_can_shorten_an_earlier_one() {
    let gate = Gate::default();
    let server = builder().register(gate.tool()).drain_timeout(Duration::MAX).build().unwrap();
    let ((outbox, inbox), own) = (mpsc::channel(), server.clone());
    thread::spawn(move || answer(own.receive(&with_progress("wait")), &outbox));
    gate.await_arrivals(1);
    let own = server.clone();
    let patient = thread::spawn(move || own.shutdown_within(Duration::MAX));
    server.shutdown();
    server.shutdown_within(Duration::from_millis(20));
    assert_says(failure(&inbox.recv_timeout(PATIENCE).unwrap()), "shut down");
    eventually(|| patient.is_finished());
    gate.open();
}

#[test]
fn a_notification_that_blocks_does_not_defeat_the_time_limit() {
    let chatty = Tool::new("chatty", "", |(), ctx| {
        ctx.progress(1, None, "");
        Ok(())
    });
    let server = builder().register(chatty.timeout(Duration::from_millis(200))).build().unwrap();
    let (full_queue, (outbox, inbox)) = (Gate::default(), mpsc::channel());
    let queue = full_queue.clone();
    thread::spawn(move || {
        let message = with_progress("chatty");
        let incoming = server.receive(&message).notifications_to(move |_| queue.pass());
        incoming
            .reply_to(move |reply| outbox.send(serde_json::from_slice(reply).unwrap()).unwrap());
    });
    assert_eq!(failure(&inbox.recv_timeout(PATIENCE).unwrap())["code"], "timeout");
    full_queue.open();
}

#[test]
fn dispatch_has_the_local_caller_only_on_a_local_server() {
    let builder = || {
        let secret = Tool::new("secret", "", |(), _| Ok("42")).scopes(["admin"]);
        builder().register(secret).authenticate(|_| Err("no".into()))
    };
    let reply = |server| dispatch(&server, call("secret", json!({})));
    assert_eq!(failure(&reply(builder().build().unwrap()))["code"], "forbidden");
    assert_eq!(reply(builder().build_local().unwrap())["result"]["content"][0]["text"], "42");
}

#[test]
fn a_session_follows_cancellations_and_says_when_to_read_on() {
    let work = Tool::new("work", "", |(), ctx| {
        eventually(|| ctx.is_cancelled());
        Ok(())
    });
    let session = builder().register(work).build().unwrap().session(None, |_| {});
    let (outbox, inbox) = mpsc::channel();
    let receive = |message: Value| {
        let (message, admissions) = (message.to_string(), outbox.clone());
        let read_on = move || admissions.send(json!("admitted")).unwrap();
        answer(session.receive(message.as_bytes()).when_admitted(read_on), &outbox);
    };
    thread::scope(|scope| {
        scope.spawn(|| receive(call("work", json!({}))));
        assert_eq!((inbox.recv().unwrap(), session.unanswered_calls()), (json!("admitted"), 1));
        receive(
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}),
        );
        assert_eq!(session.unanswered_calls(), 0);
    });
    assert_eq!(inbox.try_iter().count(), 0);
}
