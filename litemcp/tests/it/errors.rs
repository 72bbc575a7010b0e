//! What a client and an operator each learn of a failure.

use std::error::Error;
use std::io;

use litemcp::prelude::*;

use crate::support::{Events, Running, builder, call, dispatch, echo, failure, latest, request};

fn sent(error: impl Into<ToolError>) -> Value {
    let error = error.into();
    let server = builder().tool("fail", "Fails", move |_| Err(error.clone())).build().unwrap();
    dispatch(&server, call("fail", json!({})))
}

#[test]
fn only_passing_faults_are_retryable_by_default() {
    for (error, code, retryable) in [
        (ToolError::rate_limited("m"), "rate_limited", true),
        (ToolError::upstream("m"), "upstream", true),
        (ToolError::timeout("m"), "timeout", true),
        (ToolError::invalid_input("m"), "invalid_input", false),
        (ToolError::not_found("m"), "not_found", false),
        (ToolError::conflict("m"), "conflict", false),
        (ToolError::unauthorized("m"), "unauthorized", false),
        (ToolError::forbidden("m"), "forbidden", false),
        (ToolError::internal("m"), "internal", false),
        ("m".into(), "unclassified", false),
    ] {
        assert_eq!(error.code().as_str(), code);
        assert_eq!(
            *failure(&sent(error)),
            json!({"code": code, "message": "m", "retryable": retryable})
        );
    }
}

#[test]
fn the_error_object_has_every_part_and_the_text_has_the_issues() {
    let error = ToolError::conflict("taken").retry_after_ms(5).with_issue("/name", "is in use");
    let reply = sent(error.with_details(json!({"by": 7})));
    let expected = json!({
        "code": "conflict", "message": "taken", "retryable": true, "retryAfterMs": 5,
        "issues": [{"path": "/name", "message": "is in use"}], "details": {"by": 7},
    });
    assert_eq!(*failure(&reply), expected);
    assert_eq!(
        reply["result"]["content"],
        json!([{"type": "text", "text": "taken\n- /name: is in use"}, {"type": "text", "text": r#"{"code":"conflict","retryable":true,"retryAfterMs":5,"details":{"by":7}}"#}])
    );
}

#[test]
fn a_cause_that_may_hold_a_secret_stays_on_the_server() {
    let secret = || io::Error::new(io::ErrorKind::NotFound, "secret");
    for (error, code) in [
        (Err::<(), _>(secret()).or_upstream("search failed").unwrap_err(), "upstream"),
        (Err::<(), _>("secret").or_internal("search failed").unwrap_err(), "internal"),
        (secret().into(), "not_found"),
        (io::Error::new(io::ErrorKind::NotADirectory, "secret").into(), "not_found"),
        (io::Error::new(io::ErrorKind::IsADirectory, "secret").into(), "invalid_input"),
        (Box::<dyn Error>::from("secret").into(), "internal"),
        (Box::<dyn Error + Send + Sync>::from("secret").into(), "internal"),
        (serde_json::from_str::<u8>("\"secret\"").unwrap_err().into(), "internal"),
        #[cfg(feature = "anyhow")]
        (anyhow::anyhow!("secret").into(), "internal"),
    ] {
        assert!(error.source().unwrap().to_string().contains("secret"));
        let reply = sent(error);
        assert_eq!(failure(&reply)["code"], code);
        assert!(!reply.to_string().contains("secret"), "{reply}");
    }
}

#[test]
fn a_tool_error_in_a_box_keeps_its_code() {
    let boxed: Box<dyn Error + Send + Sync> = ToolError::conflict("m").into();
    assert_eq!(failure(&sent(boxed))["code"], "conflict");
    #[cfg(feature = "anyhow")]
    assert_eq!(failure(&sent(anyhow::Error::from(ToolError::conflict("m"))))["code"], "conflict");
}

#[test]
fn resources_and_prompts_carry_the_same_object_in_a_json_rpc_error() {
    let gone =
        Resource::new("r://gone", "gone", |(), _| Err::<String, _>(ToolError::not_found("gone")));
    let busy = Prompt::new("busy", "Fails", |(), _| Err::<String, _>(ToolError::upstream("busy")));
    let server = builder().register(gone).register(busy).build().unwrap();
    let read = request("resources/read", json!({"uri": "r://gone"}));
    for (message, number, code) in [
        (read.clone(), -32002, "not_found"),
        (latest(read), -32602, "not_found"),
        (request("prompts/get", json!({"name": "busy"})), -32603, "upstream"),
    ] {
        let error = &dispatch(&server, message)["error"];
        assert_eq!(
            (&error["code"], &error["data"]["error"]["code"]),
            (&json!(number), &json!(code))
        );
    }
}

#[test]
fn bad_input_gets_its_error_and_the_connection_serves_the_next_request() {
    let events = Events::default();
    let server = Running::new(events.watch(echo()).tool("crash", "Panics", |_| panic!("secret")));
    let mut connection = server.connect();
    let envelope = |members: &str| format!(r#"{{"jsonrpc":"2.0",{members}}}"#);
    for (body, code, reason) in [
        ("{oops".to_owned(), -32700, "not valid JSON: key must be a string at line 1 column 2"),
        (String::new(), -32700, "the body is empty"),
        ("[]".to_owned(), -32600, "batches are not supported"),
        ("7".to_owned(), -32600, "must be an object"),
        (r#"{"id":1,"method":"ping"}"#.to_owned(), -32600, r#""jsonrpc": "2.0""#),
        (envelope(r#""id":null,"method":"ping""#), -32600, "`id` must be a string or an integer"),
        (envelope(r#""id":1,"method":7"#), -32600, "`method` must be a string"),
        (envelope(r#""id":1,"method":"ping","method":"tools/list""#), -32600, "appears twice"),
        (request("ping", json!([])).to_string(), -32602, "`params` must be an object"),
        (request("nope", json!({})).to_string(), -32601, r#"unknown method "nope""#),
        (request("tools/call", json!({})).to_string(), -32602, "`name` is required"),
        (
            call("ehco", json!({})).to_string(),
            -32602,
            r#"unknown tool "ehco"; did you mean "echo"?"#,
        ),
        (request("prompts/get", json!({"name": "x"})).to_string(), -32602, "unknown prompt"),
        (request("resources/read", json!({"uri": "r://x"})).to_string(), -32002, "no resource at"),
    ] {
        let error = &connection.post(&body).json()["error"];
        assert_eq!(error["code"], code, "{body}");
        crate::support::assert_says(error["message"].as_str().unwrap(), reason);
        assert_eq!(events.take_at_least(1).len(), 1);
    }

    let crashed = connection.post(call("crash", json!({}))).json();
    assert_eq!(
        *failure(&crashed),
        json!({"code": "internal", "message": "internal error", "retryable": false})
    );
    assert_eq!(failure(&connection.post(call("echo", json!([1]))).json())["code"], "invalid_input");
    assert_eq!(connection.post(call("echo", json!({"a": 1}))).structured(), json!({"a": 1}));
    assert_eq!(
        events.take_at_least(3),
        ["tools/call crash Failed: panic: secret", "tools/call echo Failed", "tools/call echo Ok"]
    );
}

#[test]
fn a_name_in_an_event_cannot_start_a_line_of_a_log() {
    let events = Events::default();
    dispatch(&events.watch(echo()).build().unwrap(), call("a\nforged line", json!({})));
    assert_eq!(events.take(), ["tools/call a\u{fffd}forged line ProtocolError"]);
}

#[test]
fn a_converted_error_is_retryable_only_where_a_second_call_does_no_harm() {
    use std::io::ErrorKind::{ConnectionReset, TimedOut};

    fn failed(kind: std::io::ErrorKind) -> std::io::Result<()> {
        Err(kind.into())
    }
    type Fail = fn() -> Result<(), ToolError>;
    let cases: [(Fail, bool); 6] = [
        (|| Ok(failed(ConnectionReset)?), false),
        (|| Ok(failed(TimedOut)?), false),
        (|| failed(TimedOut).or_upstream("the bank failed"), false),
        (|| failed(TimedOut).or_upstream("no").map_err(|error| error.retryable(true)), true),
        (|| Err(ToolError::upstream("the bank failed")), true),
        (|| Err(ToolError::timeout("too slow")), true),
    ];
    for (index, (fail, in_a_write)) in cases.into_iter().enumerate() {
        let tool = |name| Tool::new(name, "", move |(), _| fail());
        let server = crate::support::builder()
            .register(tool("write"))
            .register(tool("read").read_only(true))
            .register(tool("set").idempotent(true))
            .register(tool("wrapped"))
            .around(move |call, next| {
                if call.name() == "wrapped" {
                    fail()?;
                }
                next.run(call).inspect_err(|error| {
                    assert_eq!(error.is_retryable(), in_a_write || call.name() != "write");
                })
            });
        let client = crate::support::client(server);
        let got = ["write", "wrapped", "read", "set"]
            .map(|name| client.call::<()>(name, ()).unwrap_err())
            .map(|error| (error.is_retryable(), error.code() == ErrorCode::Internal));
        assert_eq!(
            got,
            [in_a_write, in_a_write, true, true].map(|retryable| (retryable, false)),
            "{index}"
        );
    }
}

#[test]
fn a_lock_that_is_taken_as_the_tutorial_shows_outlives_a_panic() {
    use std::sync::{Mutex, PoisonError};

    let shelf = Mutex::new(vec![1]);
    let server = crate::support::builder().tool("book", "", move |args| {
        let books = shelf.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(json!(books[usize::from(args["second"] == true)]))
    });
    let client = crate::support::client(server);
    assert!(client.call::<u8>("book", json!({"second": true})).is_err());
    assert_eq!(client.call::<u8>("book", ()).unwrap(), 1);
}

#[test]
fn an_http_status_gives_the_code_and_the_retry_policy() {
    use ErrorCode::{
        Conflict, Forbidden, InvalidInput, NotFound, RateLimited, Timeout, Unauthorized, Upstream,
    };

    for (status, header, code, retryable_in_a_read_and_a_write, wait) in [
        (400, None, InvalidInput, [false, false], None),
        (401, None, Unauthorized, [false, false], None),
        (403, None, Forbidden, [false, false], None),
        (403, Some("60"), RateLimited, [true, false], Some(60_000)),
        (404, Some("1"), NotFound, [false, false], None),
        (409, None, Conflict, [false, false], None),
        (429, Some(" 1.5 "), RateLimited, [true, false], Some(1500)),
        (429, Some("Sunday, 06-Nov-94 08:49:37 GMT"), RateLimited, [true, false], Some(0)),
        (429, Some("Sun, 06 Nov 1994 08:49:37 GMT"), RateLimited, [true, false], Some(0)),
        (429, Some("-1"), RateLimited, [true, false], None),
        (429, Some("soon"), RateLimited, [true, false], None),
        (429, Some("1e999"), RateLimited, [true, false], None),
        (500, None, Upstream, [true, false], None),
        (501, None, Upstream, [false, false], None),
        (503, Some("2"), Upstream, [true, false], Some(2000)),
        (504, None, Timeout, [true, false], None),
        (302, None, Upstream, [false, false], None),
    ] {
        for (is_read, is_retryable) in
            [true, false].into_iter().zip(retryable_in_a_read_and_a_write)
        {
            let tool = Tool::new("api", "Calls", move |(), _| {
                Err::<(), _>(ToolError::from_http_status(status, header, "failed"))
            });
            let error = crate::support::client(builder().register(tool.read_only(is_read)))
                .call::<()>("api", ())
                .unwrap_err();
            let expected = (
                code,
                is_retryable,
                wait.filter(|_| is_retryable || code == RateLimited)
                    .map(std::time::Duration::from_millis),
            );
            assert_eq!(
                (error.code(), error.is_retryable(), error.retry_after()),
                expected,
                "{status} {header:?}"
            );
        }
    }
}

#[test]
fn a_date_in_retry_after_is_the_time_until_then() {
    let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let forms = ["%a, %d %b %Y %T GMT", "%A, %d-%b-%y %T GMT", "%a %b %e %T %Y"];
    for (seconds, form) in (1..180).map(|step| step * 2_345_678).zip(forms.iter().cycle()) {
        let date = chrono::DateTime::from_timestamp((now + seconds).cast_signed(), 0)
            .unwrap()
            .format(form);
        let wait = ToolError::from_http_status(429, Some(&date.to_string()), "failed")
            .retry_after()
            .unwrap();
        assert!((seconds - 600..=seconds).contains(&wait.as_secs()), "{date}: {wait:?}");
    }
}

#[test]
fn an_answer_of_the_wrong_shape_is_not_retryable_and_a_cut_one_is() {
    let read = |text| {
        serde_json::from_str::<Vec<u8>>(text).or_upstream("no list").unwrap_err().is_retryable()
    };
    assert_eq!([read("{}"), read("<html>"), read("[1, ")], [false, false, true]);
}
