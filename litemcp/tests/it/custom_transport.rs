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
