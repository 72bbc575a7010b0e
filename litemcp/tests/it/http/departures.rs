//! Calls whose clients have left.

use std::net::Shutdown;
use std::sync::mpsc;

use litemcp::prelude::*;

use crate::support::{
    Events, Gate, PATIENCE, Running, assert_says, call, echo, eventually, failure, post_with,
};

#[test]
fn a_result_after_a_cancellation_is_no_success_to_middleware() {
    let (gate, (told, results)) = (Gate::default(), mpsc::channel());
    let started = gate.clone();
    started.open();
    let import = Tool::new("import", "", move |(), ctx| {
        started.pass();
        eventually(|| ctx.is_cancelled());
        Ok("5 of 10 rows")
    });
    let server = Running::new(echo().register(import).around(move |call, next| {
        let result = next.run(call);
        told.send(result.clone().map(drop)).unwrap();
        result
    }));
    let mut connection = server.connect();
    connection.send(post_with(&[], call("import", json!({}))));
    gate.await_arrivals(1);
    drop(connection);
    let error = results.recv_timeout(PATIENCE).unwrap().unwrap_err();
    assert!(!error.is_retryable());
    assert_says(error, "before it was cancelled");
}

#[test]
fn calls_that_hang_for_nobody_free_their_connections_and_count_as_abandoned() {
    let (gate, events) = (Gate::default(), Events::default());
    let server = Running::new(
        events.watch(echo()).register(gate.tool()).max_connections(6).max_abandoned_calls(6),
    );
    let mut clients: Vec<_> = (0..6).map(|_| server.connect()).collect();
    for client in &mut clients {
        client.send(post_with(&[], call("wait", json!({}))));
    }
    gate.await_arrivals(6);
    drop(clients);

    eventually(|| server.post(&[], call("echo", json!({}))).status == 200);
    let mut others: Vec<_> = (0..6).map(|_| server.connect()).collect();
    eventually(|| others.iter_mut().all(|other| other.post(call("echo", json!({}))).status == 200));
    let refused = others[0].post(call("wait", json!({}))).json();
    assert_says(failure(&refused), "`max_abandoned_calls`");

    // They have not been interrupted, so the observers get their real outcome.
    gate.open();
    let mut ended = 0;
    eventually(|| {
        ended += events.take().iter().filter(|event| *event == "tools/call wait Ok").count();
        ended == 6
    });
    assert_eq!(
        others[0].post(call("wait", json!({}))).json()["result"]["content"][0]["text"],
        "passed"
    );
}

#[test]
fn a_client_that_has_only_finished_sending_gets_its_reply() {
    for version in ["HTTP/1.1", "HTTP/1.0"] {
        let gate = Gate::default();
        let server = Running::new(echo().register(gate.tool()).max_connections(1));
        let mut client = server.connect();
        client.send(post_with(&[], call("wait", json!({}))).replace("HTTP/1.1", version));
        client.stream().shutdown(Shutdown::Write).unwrap();
        gate.await_arrivals(1);
        if version == "HTTP/1.1" {
            assert_eq!(client.head().status, 100);
        } else {
            // As from a proxy, whose client may have left.
            eventually(|| server.post(&[], call("echo", json!({}))).status == 200);
        }
        gate.open();
        assert_says(client.response().body, "passed");
    }
}
