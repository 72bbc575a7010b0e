//! With `event_loop()`, everything works as it does without, and only requests hold threads.

use std::collections::HashSet;
use std::net::Shutdown;
use std::sync::{Arc, Mutex};
use std::thread;

use litemcp::prelude::*;

use crate::support::{Gate, Running, call, echo, post_with};

#[test]
fn open_connections_share_threads() {
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let seen = Arc::clone(&threads);
    let note = move |_: &Value| Ok(json!(seen.lock().unwrap().insert(thread::current().id())));
    // With a stack size of its own, it does not draw on the idle threads of other tests.
    let builder = echo().tool("note", "Notes its thread", note).stack_size(4 << 20);
    let server = Running::new(builder.event_loop());
    let mut open: Vec<_> = (0..100).map(|_| server.connect()).collect();
    for connection in &mut open {
        assert_eq!(connection.post(call("note", json!({}))).status, 200);
    }
    assert!(threads.lock().unwrap().len() < open.len() / 2);
}

#[test]
fn handlers_that_block_and_requests_that_stall_hold_up_nobody() {
    let gate = Gate::default();
    let server = Running::new(echo().register(gate.tool()).event_loop());
    let request = post_with(&[], call("wait", json!({})));
    let mut open: Vec<_> = (0..100).map(|_| server.connect()).collect();
    for (index, connection) in open.iter_mut().enumerate() {
        connection.send(&request[..request.len() - index % 2]);
    }
    gate.await_arrivals(50);
    assert_eq!(server.post(&[], call("echo", json!({}))).structured(), json!({}));
    gate.open();
    assert!(open.iter_mut().step_by(2).all(|connection| connection.response().status == 200));
}

#[test]
fn input_that_comes_during_a_call_or_with_its_request_is_not_missed() {
    let gate = Gate::default();
    let server = Running::new(echo().register(gate.tool()).event_loop());
    let mut connection = server.connect();
    connection.send(post_with(&[], call("wait", json!({}))));
    gate.await_arrivals(1);
    connection.send(post_with(&[], call("echo", json!({}))));
    // The poller has seen that request by the time that it sees this one.
    assert_eq!(server.get("/health").status, 200);
    gate.open();
    assert_eq!([(); 2].map(|()| connection.response().status), [200; 2]);

    // One of these ends exactly where the buffer does.
    for bytes in 900..1050 {
        let request = post_with(&[], format!("{:bytes$}", call("echo", json!({})).to_string()));
        let mut connection = server.connect();
        connection.send(request.repeat(2)).stream().shutdown(Shutdown::Write).unwrap();
        assert_eq!([(); 2].map(|()| connection.response().status), [200; 2]);
        assert!(connection.is_closed());
    }
}

#[test]
fn what_one_connection_leaves_unread_never_reaches_another() {
    let server = Running::new(echo().event_loop());
    let (last, unread) = (call("echo", json!({"n": 1})), call("echo", json!({"n": 2})));
    for _ in 0..20 {
        server.send(post_with(&["Connection: close"], &last) + &post_with(&[], &unread));
        assert_eq!(server.post(&[], &last).structured(), json!({"n": 1}));
    }
}
