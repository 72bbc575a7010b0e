//! A server that has run out of descriptors or threads still serves each new client while others
//! are idle, and each probe while they are busy.
//!
//! These limits belong to a process, so the tests run this example under them.

#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

fn status_of_health(stream: &TcpStream) -> String {
    status_within(Duration::from_secs(60), stream)
}

fn status_within(patience: Duration, mut stream: &TcpStream) -> String {
    stream.set_read_timeout(Some(patience)).unwrap();
    stream.write_all(b"HEAD /health HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    let mut head =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let status = head.next().unwrap_or_default();
    head.for_each(drop);
    status
}

/// Gives the process and its address.
fn start_under(limits: &str) -> (Child, String) {
    let script = format!("{limits} && exec \"$0\" 127.0.0.1:0");
    let command = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_calc")])
        .stdout(Stdio::piped())
        .spawn();
    let mut server = command.unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (server, url.split('/').nth(2).unwrap().to_owned())
}

fn assert_serves_under(limits: &str) {
    let (mut server, address) = start_under(limits);
    let connect = || TcpStream::connect(&address).unwrap();

    // Each client stays, so the server can go on only by closing the idle ones.
    let clients: Vec<_> =
        (0..60).map(|_| connect()).map(|stream| (status_of_health(&stream), stream)).collect();
    let first_was_closed = (&clients[0].1).read(&mut [0]).is_ok_and(|count| count == 0);

    // These have begun a request, so none of them can be closed.
    let busy: Vec<_> = (0..60)
        .map(|_| connect())
        .inspect(|mut stream| stream.write_all(b"POST /mcp HTTP/1.1\r\n").unwrap())
        .collect();
    let probes: Vec<_> = (0..5).map(|_| status_of_health(&connect())).collect();
    drop(busy);
    server.kill().unwrap();
    server.wait().unwrap();
    let statuses = clients.iter().map(|(status, _)| status).chain(&probes);
    let failed: Vec<_> = statuses.filter(|status| !status.contains("200")).collect();
    assert!(first_was_closed && failed.is_empty(), "{failed:?}");
}

#[test]
fn out_of_descriptors() {
    assert_serves_under("ulimit -n 16");
}

#[test]
fn a_probe_does_not_wait_behind_the_connections_that_are_refused() {
    for start in ["POST /mcp HTTP/1.1\r\n", "PO", ""] {
        let (mut server, address) = start_under("ulimit -n 256");
        let connect = || TcpStream::connect(&address).unwrap();
        let crowd: Vec<_> = (0..300)
            .map(|_| connect())
            .inspect(|mut stream| stream.write_all(start.as_bytes()).unwrap())
            .collect();
        // A liveness probe of Kubernetes waits this long.
        let status = status_within(Duration::from_secs(1), &connect());
        drop(crowd);
        server.kill().unwrap();
        server.wait().unwrap();
        assert!(status.contains("200"), "after {start:?}: {status:?}");
    }
}

#[test]
fn a_new_connection_on_the_last_descriptor_is_not_evicted_before_its_request() {
    let (mut server, address) = start_under("ulimit -n 16");
    let slow_client = || {
        let mut stream = TcpStream::connect(&address).unwrap();
        thread::sleep(Duration::from_millis(20));
        let status = status_of_health(&stream);
        // It begins another request, so that each later client finds one descriptor less.
        let _ = stream.write_all(b"POST /mcp HTTP/1.1\r\n");
        (status, stream)
    };
    let clients: Vec<_> = (0..12).map(|_| slow_client()).collect();
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(clients.iter().all(|(status, _)| status.contains("200")), "{clients:?}");
}

/// Root is exempt from the limit on threads, but not from that on the memory for their stacks.
#[test]
fn out_of_threads() {
    assert_serves_under("export RUST_MIN_STACK=1000000000 MALLOC_ARENA_MAX=1 && ulimit -v 6500000");
}
