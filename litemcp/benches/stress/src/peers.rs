//! The clients. Each bad one goes on while it is told to, and gives the count of its misdeeds.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

pub type Peer = fn(SocketAddr, &dyn Fn() -> bool) -> u64;

pub const BAD: [(&str, Peer); 6] = [
    ("idle connections", idle),
    ("dripping connections", dripping),
    ("oversized bodies refused", oversized),
    ("probes of /health answered", probing),
    ("panics answered", |address, goes_on| failing(address, goes_on, "crash", &["internal"])),
    ("stuck calls answered", |address, goes_on| {
        failing(address, goes_on, "stick", &["timeout", "rate_limited"])
    }),
];

const PAUSE: Duration = Duration::from_millis(20);

pub fn connect(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).expect("a connection; is `ulimit -n` high enough?");
    stream.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
    stream
}

pub fn post(method: &str, params: &Value, accept: &str) -> String {
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
    format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAccept: {accept}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

pub fn request(tool: &str, arguments: &Value) -> String {
    post("tools/call", &json!({"name": tool, "arguments": arguments}), "application/json")
}

fn exchange(stream: &TcpStream, request: &str) -> Value {
    try_exchange(stream, request).unwrap_or_else(|| panic!("no reply to {request:.300}")).1
}

/// Gives the lines of the reply's head, and its body.
pub fn try_exchange(mut stream: &TcpStream, request: &str) -> Option<(Vec<String>, Value)> {
    // A refusal may come before all has been sent.
    let _ = stream.write_all(request.as_bytes());
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: "))?;
    let mut body = vec![0; length.parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    Some((head, serde_json::from_slice(&body).unwrap()))
}

/// Calls a tool that takes no arguments, and gives its result.
pub fn call(address: SocketAddr, tool: &str) -> Value {
    exchange(&connect(address), &request(tool, &json!({})))["result"]["structuredContent"]["result"]
        .take()
}

pub fn read(address: SocketAddr, uri: &str) {
    let request = post("resources/read", &json!({"uri": uri}), "application/json");
    assert!(exchange(&connect(address), &request)["result"].is_object());
}

/// Never retries, and opens a new connection now and then.
pub fn good(address: SocketAddr, first: u64, calls: u64) -> u64 {
    let mut stream = connect(address);
    for n in first..first + calls {
        if n % 1000 == 999 {
            stream = connect(address);
        }
        let reply = exchange(&stream, &request("double", &json!({"n": n})));
        assert_eq!(reply["result"]["structuredContent"]["result"], n * 2, "{reply}");
    }
    calls
}

/// Holds 5,000, and keeps replacing the oldest, so that the server is always at its limit.
fn idle(address: SocketAddr, goes_on: &dyn Fn() -> bool) -> u64 {
    let mut held = std::collections::VecDeque::new();
    let mut opened = 0;
    while opened < 5000 || goes_on() {
        held.push_back(connect(address));
        opened += 1;
        if held.len() > 5000 {
            held.pop_front();
            sleep(PAUSE);
        }
    }
    opened
}

/// Keeps 200 that send a byte at a time, and replaces each that is closed.
fn dripping(address: SocketAddr, goes_on: &dyn Fn() -> bool) -> u64 {
    let request = request("double", &json!({"n": " ".repeat(1000)}));
    let mut streams: Vec<_> = (0..200).map(|_| (connect(address), 0)).collect();
    let mut opened = 200;
    while goes_on() {
        for (stream, sent) in &mut streams {
            if stream.write_all(&request.as_bytes()[*sent..=*sent]).is_ok() {
                *sent += 1;
            } else {
                (*stream, *sent, opened) = (connect(address), 0, opened + 1);
            }
        }
        sleep(PAUSE * 10);
    }
    opened
}

fn oversized(address: SocketAddr, goes_on: &dyn Fn() -> bool) -> u64 {
    let announced = request("double", &json!({"n": " ".repeat(5 << 20)}));
    let chunk = format!("10000\r\n{}\r\n", " ".repeat(1 << 16));
    let chunked = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n{}",
        chunk.repeat(80)
    );
    let refused =
        [announced, chunked].into_iter().cycle().take_while(|_| goes_on()).map(|request| {
            let reply = exchange(&connect(address), &request);
            // A chunked body may use up the budget of all before it reaches its own limit.
            assert!(reply.to_string().contains("body_bytes`"), "{reply}");
            sleep(PAUSE);
            1
        });
    refused.sum()
}

fn probing(address: SocketAddr, goes_on: &dyn Fn() -> bool) -> u64 {
    let mut answered = 0;
    while goes_on() {
        let reply = exchange(&connect(address), "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n");
        assert_eq!(reply["status"], "ok", "{reply}");
        answered += 1;
        sleep(PAUSE);
    }
    answered
}

fn failing(address: SocketAddr, goes_on: &dyn Fn() -> bool, tool: &str, codes: &[&str]) -> u64 {
    let mut answered = 0;
    while goes_on() {
        let reply = exchange(&connect(address), &request(tool, &json!({})));
        assert!(
            codes.iter().any(|code| reply["result"]["structuredContent"]["error"]["code"] == *code),
            "{reply}"
        );
        answered += 1;
        sleep(PAUSE);
    }
    answered
}
