//! HTTP/1.1 by RFC 9112.

use std::net::Shutdown;

use litemcp::prelude::*;

use crate::support::{Running, call, echo, post_with};

const HEAD: &str = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n";

fn numbered(n: u8) -> Value {
    call("echo", json!({"n": n}))
}

#[test]
fn a_chunked_body_is_decoded_with_its_extensions_and_trailers() {
    let body = numbered(1).to_string();
    let (first, rest) = body.split_at(10);
    let chunks =
        format!("A;note=x\r\n{first}\r\n{:X}\r\n{rest}\r\n0\r\nDigest: none\r\n\r\n", rest.len());
    let server = Running::new(echo());
    let mut connection = server.connect();
    connection.send(format!("{HEAD}Transfer-Encoding: Chunked\r\n\r\n{chunks}"));
    assert_eq!(connection.response().structured(), json!({"n": 1}));
    assert_eq!(connection.post(numbered(2)).structured(), json!({"n": 2}));
}

#[test]
fn pipelined_requests_are_answered_in_order() {
    let server = Running::new(echo());
    let mut connection = server.connect();
    connection.send((0..50).map(|n| post_with(&[], numbered(n))).collect::<Vec<_>>().join("\r\n"));
    for n in 0..50 {
        assert_eq!(connection.response().structured(), json!({"n": n}));
    }
}

#[test]
fn a_client_that_expects_to_continue_is_told_to_or_is_refused_first() {
    let server = Running::new(echo().max_body_bytes(1000));
    let whole = post_with(&["Expect: 100-continue"], numbered(1));
    let (head, body) = whole.split_at(whole.find('{').unwrap());
    let mut connection = server.connect();
    assert_eq!(connection.send(head).head().status, 100);
    assert_eq!(connection.send(body).response().structured(), json!({"n": 1}));
    server
        .send(format!("{HEAD}Expect: 100-continue\r\nContent-Length: 1001\r\n\r\n"))
        .assert_refusal(413, "");
}

#[test]
fn a_connection_closes_when_its_version_or_its_client_says_so() {
    let server = Running::new(echo());
    for (version, header, stays) in [
        ("HTTP/1.0", "X-None: 1", false),
        ("HTTP/1.0", "Connection: Keep-Alive", true),
        ("HTTP/1.1", "Connection: close", false),
    ] {
        let mut connection = server.connect();
        let response = connection
            .send(post_with(&[header], numbered(1)).replace("HTTP/1.1", version))
            .response();
        assert_eq!(response.header("connection"), Some(if stays { "keep-alive" } else { "close" }));
        assert!(if stays {
            connection.post(numbered(2)).status == 200
        } else {
            connection.is_closed()
        });
    }
}

#[test]
fn an_offer_to_upgrade_is_ignored() {
    let offer = ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"];
    assert_eq!(Running::new(echo()).post(&offer, numbered(1)).structured(), json!({"n": 1}));
}

#[test]
fn a_half_closed_peer_gets_its_reply_and_is_not_taken_for_gone() {
    let patient = Tool::new("patient", "Looks for a cancellation", |(), ctx| {
        let looks = (0..8).map(|_| std::thread::sleep(std::time::Duration::from_millis(11)));
        Ok(json!({"cancelled": looks.into_iter().any(|()| ctx.is_cancelled())}))
    });
    let server = Running::new(echo().register(patient));
    let mut connection = server.connect();
    connection
        .send(post_with(&[], call("patient", json!({}))))
        .stream()
        .shutdown(Shutdown::Write)
        .unwrap();
    assert_eq!(connection.head().status, 100);
    assert_eq!(connection.response().structured(), json!({"cancelled": false}));
}

#[test]
fn every_response_has_the_date() {
    let server = Running::new(echo());
    for response in [server.post(&[], numbered(1)), server.send("nonsense\r\n\r\n")] {
        let date = chrono::DateTime::parse_from_rfc2822(response.header("date").unwrap()).unwrap();
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
        assert!(date.timestamp().unsigned_abs().abs_diff(now) < 600);
    }
}

#[test]
fn ambiguous_framing_is_refused_and_nothing_after_it_is_served() {
    let server = Running::new(echo());
    let chunked = "Transfer-Encoding: chunked\r\n\r\n";
    for (rest, status, reason) in [
        (
            &*format!("Content-Length: 5\r\n{chunked}0\r\n\r\n"),
            400,
            "both Content-Length and Transfer-Encoding",
        ),
        ("Content-Length: 0\r\nContent-Length: 1\r\n\r\n", 400, "must be one number"),
        ("Content-Length: +0\r\n\r\n", 400, "must be one number"),
        ("Content-Length: 0, 0\r\n\r\n", 400, "must be one number"),
        ("Content-Length: 99999999999999999999999\r\n\r\n", 413, "`max_body_bytes`"),
        ("Content-Length : 0\r\n\r\n", 400, "no space before the colon"),
        ("X-Folded: a\r\n b\r\n\r\n", 400, "on one line"),
        ("X-Bare: a\nContent-Length: 0\r\n\r\n", 400, "must end with CRLF"),
        ("X-Bare: a\rb\r\n\r\n", 400, "a control character"),
        ("Host: localhost\r\n\r\n", 400, "exactly one Host"),
        ("Transfer-Encoding: chunked, identity\r\n\r\n", 400, "must be `chunked`"),
        (&format!("Transfer-Encoding: chunked\r\n{chunked}"), 400, "must be `chunked`"),
        ("Transfer-Encoding: gzip, chunked\r\n\r\n", 501, "the only transfer coding"),
        (&format!("{chunked}0x1\r\na\r\n0\r\n\r\n"), 400, "not hexadecimal"),
        (&format!("{chunked}1\r\nab\r\n0\r\n\r\n"), 400, "longer than its size"),
        (&format!("{chunked}1\na\r\n0\r\n\r\n"), 400, "ends with CRLF"),
        ("Expect: a miracle\r\n\r\n", 417, "the only expectation"),
    ] {
        let mut connection = server.connect();
        connection
            .send(format!("{HEAD}{rest}{}", post_with(&[], numbered(1))))
            .response()
            .assert_refusal(status, reason);
        assert!(connection.is_closed(), "{rest:?}");
    }
}

#[test]
fn another_protocol_is_told_which_one_this_is() {
    let server = Running::new(echo());
    server.send(b"\x16\x03\x01\x02\x00").assert_refusal(400, "plain HTTP, without TLS");
    server.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").assert_refusal(505, "speaks HTTP/1.1");
    server.send("POST /mcp HTTP/1.1\r\n\r\n").assert_refusal(400, "exactly one Host");
}

#[test]
fn a_request_that_is_cut_short_is_not_run() {
    let server = Running::new(echo());
    let mut connection = server.connect();
    connection.send(format!("{HEAD}Content-Length: 500\r\n\r\n{}", numbered(1)));
    connection.stream().shutdown(Shutdown::Write).unwrap();
    connection.response().assert_refusal(400, "ended before it was complete");
}
