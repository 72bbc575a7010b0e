//! A shutdown finishes what has started, and nothing else.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use litemcp::prelude::*;

use crate::support::{
    Events, Gate, Running, builder, call, echo, eventually, failure, post_with, request,
};

#[test]
fn idle_connections_close_while_calls_in_flight_finish() {
    let gate = Gate::default();
    let mut server = Running::new(echo().register(gate.tool()).drain_timeout(Duration::MAX));
    let (mut idle, mut busy) = (server.connect(), server.connect());
    idle.post(call("echo", json!({})));
    busy.send(post_with(&[], call("wait", json!({}))));
    gate.await_arrivals(1);

    server.handle.clone().shutdown();
    assert!(idle.is_closed());
    gate.open();
    let response = busy.response();
    assert_eq!(response.json()["result"]["content"][0]["text"], "passed");
    assert_eq!(response.header("connection"), Some("close"));
    server.join();
    assert_eq!(
        Running::at(echo(), &server.address.to_string()).post(&[], call("echo", json!({}))).status,
        200
    );
}

#[test]
fn a_call_that_is_stuck_at_the_drain_deadline_is_answered_for_and_observed() {
    let (gate, events) = (Gate::default(), Events::default());
    let mut server = Running::new(
        events.watch(builder().register(gate.tool()).drain_timeout(Duration::from_millis(50))),
    );
    let mut stuck = server.connect();
    stuck.send(post_with(&[], call("wait", json!({}))));
    gate.await_arrivals(1);
    server.handle.shutdown();
    server.join();
    assert_eq!(events.take(), ["tools/call wait Failed"]);

    let message = "tool `wait` did not finish before the server shut down (`drain_timeout`); it may still take effect";
    assert_eq!(
        *failure(&stuck.response().json()),
        json!({"code": "timeout", "message": message, "retryable": false})
    );
    assert!(stuck.is_closed());
    gate.open();
}

#[test]
fn calls_are_cancelled_in_time_to_clean_up() {
    let (gate, events) = (Gate::default(), Events::default());
    gate.open();
    let (cleaned_up, clean_ups) = mpsc::channel();
    let started = gate.clone();
    let work = move |ctx: &CallContext| {
        started.pass();
        eventually(|| ctx.is_cancelled());
        cleaned_up.send(()).unwrap();
    };
    let (tool, resource, list) = (work.clone(), work.clone(), work);
    let tool = Tool::new("t", "", move |(), ctx| {
        tool(ctx);
        Ok("partial")
    });
    let template = Resource::new("r://{a}", "r", move |(), ctx| {
        resource(ctx);
        Ok("partial")
    })
    .list(move |ctx| {
        list(ctx);
        Ok(Vec::new())
    });
    let builder = builder().register(tool.read_only(true)).register(template);
    let mut server = Running::new(events.watch(builder.drain_timeout(Duration::from_secs(4))));
    let messages = [
        call("t", json!({})),
        request("resources/read", json!({"uri": "r://1"})),
        request("resources/list", json!({})),
    ];
    let connections = messages.map(|message| {
        let mut connection = server.connect();
        connection.send(post_with(&[], message));
        connection
    });
    gate.await_arrivals(3);
    server.handle.shutdown();
    server.join();

    assert_eq!((clean_ups.try_iter().count(), events.take().len()), (3, 3));
    for mut connection in connections {
        let reply = connection.response().body;
        assert!(
            reply.contains("`drain_timeout`") && reply.contains(r#""retryable":true"#),
            "{reply}"
        );
    }
}

/// Calls until the connection ends, and gives the numbers of the calls that were answered.
fn call_until_closed(address: SocketAddr, first: u64) -> Vec<u64> {
    let Ok(stream) = TcpStream::connect(address) else { return Vec::new() };
    let mut replies = BufReader::new(&stream);
    let is_answered = |n: &u64| {
        let mut reply = Vec::new();
        let sent = (&stream).write_all(post_with(&[], call("count", json!({"n": n}))).as_bytes());
        while sent.is_ok()
            && !reply.ends_with(b"}}}")
            && replies.read_until(b'}', &mut reply).is_ok_and(|read| read > 0)
        {}
        String::from_utf8_lossy(&reply)
            .contains(&format!(r#""structuredContent":{{"result":{n}}}"#))
    };
    (first..first + (1 << 32)).take_while(is_answered).collect()
}

#[test]
fn under_load_no_call_that_had_started_is_lost() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let started = Arc::new(Mutex::new(BTreeSet::new()));
        let log = Arc::clone(&started);
        let mut server = Running::new(builder().tool("count", "Notes its number", move |args| {
            let n = args["n"].as_u64().unwrap();
            log.lock().unwrap().insert(n);
            thread::sleep(Duration::from_micros(n % 5 * 200));
            Ok(json!(n))
        }));
        let address = server.address;
        let clients: Vec<_> = (0..8)
            .map(|client| thread::spawn(move || call_until_closed(address, client << 32)))
            .collect();
        let calls_before = random.usize(1..60);
        eventually(|| started.lock().unwrap().len() >= calls_before);
        server.handle.shutdown();
        server.join();
        let answered: BTreeSet<_> =
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect();
        assert_eq!(*started.lock().unwrap(), answered);
    }
}

#[test]
fn it_ends_though_another_process_accepts_on_the_same_socket() {
    for _ in 0..10 {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        // They wait longer than the server does, so the system gives them the first connections.
        let rivals = [(); 3]
            .map(|()| listener.try_clone().unwrap())
            .map(|own| thread::spawn(move || own.accept()));
        thread::sleep(Duration::from_millis(10));
        let server = builder().bind_listener(listener).unwrap();
        let (handle, serving) = (server.handle(), thread::spawn(move || server.serve()));
        thread::sleep(Duration::from_millis(10));
        handle.shutdown();
        eventually(|| serving.is_finished());
        eventually(|| {
            TcpStream::connect(address).is_err()
                || rivals.iter().all(thread::JoinHandle::is_finished)
        });
    }
}
