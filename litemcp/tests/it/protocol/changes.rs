//! A catalogue that changes while it is served, and the clients that listen.

use std::time::Duration;

use litemcp::prelude::*;

use crate::support::{Connection, Running, assert_says, call, echo, eventually, latest, request};

fn notes() -> ServerBuilder {
    echo().register(Resource::new("r://{id}", "r", |(), _| Ok(""))).register(Prompt::new(
        "p",
        "",
        |(), _| Ok(""),
    ))
}

fn listening(filter: &Value) -> Value {
    latest(request("subscriptions/listen", json!({"notifications": filter})))
}

fn listen(server: &Running, filter: &Value) -> Connection {
    let mut stream = server.connect().open_stream(listening(filter));
    let acknowledgement = stream.event();
    assert_eq!(acknowledgement["method"], "notifications/subscriptions/acknowledged");
    assert_eq!(acknowledgement["params"]["notifications"], *filter);
    stream
}

#[test]
fn a_handler_that_is_added_is_announced_served_and_can_be_removed() {
    let server = Running::new(notes());
    let mut stream = listen(&server, &json!({"toolsListChanged": true}));
    let late = || Tool::new("late", "", |(), _| Ok(json!({})));
    server.catalog.add(late()).unwrap();
    let expected = json!({"_meta": {"io.modelcontextprotocol/subscriptionId": 1}});
    assert_eq!(
        stream.event(),
        json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed", "params": expected})
    );
    assert_eq!(server.post(&[], call("late", json!({}))).structured(), json!({}));
    assert_says(server.catalog.add(late()).unwrap_err(), "already defined");

    assert!(server.catalog.remove_tool("late") && !server.catalog.remove_tool("late"));
    assert_eq!(stream.event()["method"], "notifications/tools/list_changed");
    assert_eq!(server.post(&[], call("late", json!({}))).json()["error"]["code"], -32602);
}

#[test]
fn a_listener_hears_only_what_it_asked_for() {
    let server = Running::new(notes());
    let mut stream =
        listen(&server, &json!({"promptsListChanged": true, "resourceSubscriptions": ["r://2"]}));
    server.catalog.remove_tool("echo");
    server.catalog.resource_list_changed();
    server.catalog.resource_changed("r://1");
    server.catalog.resource_changed("r://2");
    server.catalog.remove_prompt("p");
    assert_eq!(stream.event()["params"]["uri"], "r://2");
    assert_eq!(stream.event()["method"], "notifications/prompts/list_changed");
}

#[test]
fn a_slow_listener_holds_up_nobody_and_its_queue_is_bounded() {
    let mut server = Running::new(notes());
    let uri = format!("r://{}", "a".repeat(500));
    let mut stream =
        listen(&server, &json!({"resourcesListChanged": true, "resourceSubscriptions": [uri]}));
    let changes = 100_000;
    (0..changes).for_each(|_| server.catalog.resource_list_changed());
    server.catalog.resource_changed(&uri);
    let before_the_last = std::iter::repeat_with(|| stream.event())
        .take_while(|event| event["params"]["uri"] != uri)
        .count();
    assert!((1..changes).contains(&before_the_last));
    server.handle.shutdown();
    server.join();
}

#[test]
fn a_quiet_stream_is_kept_alive_and_ends_with_a_result_at_shutdown() {
    let mut server = Running::new(
        notes().keep_alive_interval(Duration::from_millis(10)).drain_timeout(Duration::MAX),
    );
    let mut stream = listen(&server, &json!({}));
    assert_eq!(stream.chunk().unwrap(), ":\n\n");
    server.handle.shutdown();
    assert_eq!(
        (stream.event()["result"]["resultType"].as_str(), stream.chunk()),
        (Some("complete"), None)
    );
    server.join();
}

#[test]
fn listeners_are_limited_and_one_that_leaves_makes_room() {
    let server = Running::new(notes().max_subscriptions(1));
    let first = listen(&server, &json!({}));
    let second = || {
        server
            .connect()
            .send(crate::support::post_with(
                &["Accept: */*, text/event-stream"],
                listening(&json!({})),
            ))
            .head()
    };
    assert_eq!(second().header("content-type"), Some("application/json"));
    drop(first);
    eventually(|| second().header("content-type") == Some("text/event-stream"));
    server.post(&[], listening(&json!({}))).assert_refusal(400, "listening needs a stream");
}

#[test]
fn a_resource_that_authorize_refuses_cannot_be_listened_to() {
    let secret = Resource::new("r://secret", "secret", |(), _| Ok(""));
    let server = Running::new(notes().register(secret).authorize(|call| {
        if call.name() == "secret" { Err(ToolError::forbidden("no")) } else { Ok(()) }
    }));
    let filter = json!({"resourceSubscriptions": ["r://secret", "r://1"]});
    let mut stream = server.connect().open_stream(listening(&filter));
    assert_eq!(
        stream.event()["params"]["notifications"],
        json!({"resourceSubscriptions": ["r://1"]})
    );
    server.catalog.resource_changed("r://secret");
    server.catalog.resource_changed("r://1");
    assert_eq!(stream.event()["params"]["uri"], "r://1");
}

#[test]
fn a_subscription_cannot_hold_a_large_body() {
    let padded = format!("{}{}", listening(&json!({})), " ".repeat(256 << 10));
    let accept = "Accept: application/json, text/event-stream";
    assert_says(Running::new(notes()).post(&[accept], padded).json(), "at most 262144 bytes");
}
