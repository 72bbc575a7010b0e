//! Which pages and which host names reach the server.

use litemcp::prelude::*;

use crate::support::{Response, Running, call, echo};

fn post(server: &Running, header: &str) -> Response {
    server.post(&[header], call("echo", json!({})))
}

#[test]
fn an_origin_must_be_loopback_or_allowed() {
    let server = Running::new(echo().allow_origin("https://App.example.com:443/"));
    for origin in
        ["http://localhost:6274", "http://127.0.0.1", "http://[::1]:80", "https://app.example.com"]
    {
        let response = post(&server, &format!("Origin: {origin}"));
        assert_eq!(
            (response.status, response.header("access-control-allow-origin")),
            (200, Some(origin))
        );
    }
    for origin in [
        "null",
        "http://localhost.example.com",
        "http://app.example.com",
        "https://app.example.com:8443",
    ] {
        let response = post(&server, &format!("Origin: {origin}"));
        response.assert_refusal(403, "is not allowed (`allow_origin`)");
        assert_eq!(response.header("access-control-allow-origin"), None);
    }
}

#[test]
fn on_loopback_a_host_must_be_loopback_or_allowed() {
    let server = Running::new(echo().allow_host("mcp.example.com"));
    for host in ["LOCALHOST:1", "127.0.0.2", "[::1]:8080", "mcp.example.com:443"] {
        assert_eq!(post(&server, &format!("Host: {host}")).status, 200, "{host}");
    }
    for host in ["rebound.example.com", "127.0.0.1.example.com", ""] {
        post(&server, &format!("Host: {host}"))
            .assert_refusal(403, "is not allowed (`allow_host`)");
    }
}

#[test]
fn a_leading_dot_allows_a_domain_and_all_below_it() {
    let server = Running::new(echo().allow_host(".tunnel.example").allow_host("[fd00::1]:80"));
    let status = |host| post(&server, &format!("Host: {host}")).status;
    assert_eq!(
        ["a.tunnel.example", "a.b.TUNNEL.example:443", "tunnel.example", "[fd00::1]:80"]
            .map(status),
        [200; 4]
    );
    assert_eq!(["atunnel.example", "a.tunnel.example.org", "example"].map(status), [403; 3]);
}

#[test]
fn what_could_match_nothing_is_refused_at_start_up() {
    for host in
        [".", "..example", "*.example", "a..example", "example:", "example:http", ":80", "fd00::1"]
    {
        assert!(echo().allow_host(host).build().is_err(), "{host}");
        assert!(echo().allow_origin(format!("https://{host}")).build().is_err(), "{host}");
    }
    assert!(echo().allow_origin("https://.example").build().is_err());
}

#[test]
fn on_another_address_any_host_is_served_until_one_is_named() {
    assert_eq!(post(&Running::at(echo(), "0.0.0.0:0"), "Host: mcp:8080").status, 200);
    assert_eq!(
        post(&Running::at(echo().allow_host("other"), "0.0.0.0:0"), "Host: mcp:8080").status,
        403
    );
}

#[test]
fn a_preflight_is_answered_before_authentication_and_a_page_can_read_a_refusal() {
    let server = Running::new(
        echo().allow_origin("https://app.example.com").authenticate(|_| Err("no".into())),
    );
    let preflight = |origin| {
        server.send(format!(
            "OPTIONS /mcp HTTP/1.1\r\nHost: localhost\r\nOrigin: {origin}\r\n\
             Access-Control-Request-Method: POST\r\nAccess-Control-Request-Headers: mcp-method,mcp-param-region\r\n\r\n"
        ))
    };
    let allowed = preflight("https://app.example.com");
    assert_eq!(allowed.status, 204);
    assert_eq!(allowed.header("access-control-allow-headers"), Some("mcp-method,mcp-param-region"));
    assert_eq!(preflight("https://other.example.com").status, 403);

    let refused = post(&server, "Origin: https://app.example.com");
    assert_eq!(
        (refused.status, refused.header("access-control-allow-origin")),
        (401, Some("https://app.example.com"))
    );
    assert!(refused.header("access-control-expose-headers").unwrap().contains("WWW-Authenticate"));
}
