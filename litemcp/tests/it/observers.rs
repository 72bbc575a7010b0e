//! `on_call`: what it is told, and that no reply waits for it.

use std::time::Duration;

use litemcp::prelude::*;

use crate::support::{Events, Gate, Running, call, dispatch, echo, failure};

/// Its first observer waits at `observer`, and its tool `wait` runs into a time limit at `handler`.
fn held_up(observer: &Gate, handler: &Gate, events: &Events) -> ServerBuilder {
    let observer = observer.clone();
    let builder = echo().register(handler.tool().timeout(Duration::from_millis(20)));
    events.watch(builder.on_call(move |_| observer.pass()))
}

#[test]
fn no_reply_over_http_waits_for_an_observer() {
    let (observer, handler, events) = (Gate::default(), Gate::default(), Events::default());
    let server = Running::new(held_up(&observer, &handler, &events).authenticate(|head| {
        head.header("x-bad").map_or(Ok(Caller::new("a")), |_| Err("no".into()))
    }));
    let mut connection = server.connect();
    for _ in 0..2 {
        assert_eq!(connection.post(call("echo", json!({}))).structured(), json!({}));
        observer.await_arrivals(1);
    }
    assert_eq!(failure(&connection.post(call("wait", json!({}))).json())["code"], "timeout");
    assert_eq!(server.post(&["X-Bad: 1"], "{}").status, 401);

    assert_eq!(events.take(), [""; 0]);
    observer.open();
    handler.open();
    assert_eq!(
        events.take_at_least(4),
        [
            "tools/call echo Ok",
            "tools/call echo Ok",
            "tools/call wait Failed",
            " - Unauthenticated"
        ]
    );
}

#[test]
fn no_reply_on_a_custom_transport_and_no_timeout_waits_for_an_observer() {
    let (observer, handler, events) = (Gate::default(), Gate::default(), Events::default());
    let server = held_up(&observer, &handler, &events).build().unwrap();
    assert_eq!(failure(&dispatch(&server, call("wait", json!({}))))["code"], "timeout");
    assert_eq!(events.take(), [""; 0]);

    // If the observer came first, it would wait for this in vain.
    server
        .receive(call("echo", json!({})).to_string().as_bytes())
        .reply_to(move |_| observer.open());
    assert_eq!(events.take_at_least(2).len(), 2);
    handler.open();
}

#[test]
fn when_the_queue_is_full_no_event_is_dropped() {
    const QUEUE: usize = 16_384;
    let (observer, events) = (Gate::default(), Events::default());
    let server = Running::new(held_up(&observer, &Gate::default(), &events));
    let mut connection = server.connect();
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string();
    connection.post(&notice);
    observer.await_arrivals(1);
    assert!((0..QUEUE).all(|_| connection.post(&notice).status == 202));

    connection.send(crate::support::post_with(&[], &notice));
    observer.await_arrivals(2);
    observer.open();
    assert_eq!(connection.response().status, 202);
    assert_eq!(events.take_at_least(QUEUE + 2).len(), QUEUE + 2);
}

#[test]
fn a_message_that_is_not_acted_on_is_reported_as_ignored() {
    let events = Events::default();
    let server = events.watch(echo()).build().unwrap();
    for (message, event) in [
        (json!({"method": "tools/call", "params": {"name": "echo"}}), "tools/call echo Ignored"),
        (json!({"method": "tools/list"}), "tools/list - Ignored"),
        (json!({"method": "invented/xyz"}), "invented/xyz - Ignored"),
        (json!({"method": "notifications/invented"}), "notifications/invented - Ignored"),
        (json!({"id": 1, "result": {}}), " - Ignored"),
        (json!({"method": "notifications/initialized"}), "notifications/initialized - Ok"),
        (json!({"method": "notifications/cancelled"}), "notifications/cancelled - Ok"),
    ] {
        let mut message = message;
        message["jsonrpc"] = json!("2.0");
        assert_eq!(server.dispatch(message.to_string().as_bytes()), None);
        assert_eq!(events.take(), [event]);
    }
}
