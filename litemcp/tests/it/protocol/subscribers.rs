//! On a server with callers, one hears only of what one may read, and takes only a share.

use litemcp::prelude::*;

use crate::support::{
    Connection, Running, assert_says, builder, eventually, latest, post_with, request,
};

/// Its handler keeps tenants apart, and its middleware keeps the ticket 13 from everyone.
fn desk() -> ServerBuilder {
    let ticket = |variables: Value, ctx: &CallContext| match ctx.caller() {
        Some(caller) if variables["tenant"] == caller.id() => Ok("a ticket"),
        _ => Err(ToolError::not_found("no such ticket")),
    };
    builder()
        .register(Resource::new("desk://{tenant}/tickets/{id}", "ticket", ticket))
        .register(Resource::new("desk://board", "board", move |(), ctx| {
            ticket(json!({"tenant": "acme"}), ctx)
        }))
        .authenticate(|head| Ok(Caller::new(head.header("x-user").ok_or("sign in")?)))
        .around(|call, next| match call.arguments()["id"].as_str() {
            Some("13") => Err(ToolError::forbidden("sealed")),
            _ => next.run(call),
        })
}

/// The stream, and its first message, which is `null` if it was refused.
fn listen(server: &Running, user: &str, uris: &[&str]) -> (Connection, Value) {
    let filter = json!({"notifications": {"resourceSubscriptions": uris}});
    let message = latest(request("subscriptions/listen", filter));
    let mut stream = server.connect();
    let headers = ["Accept: text/event-stream", &format!("X-User: {user}")];
    let first = match stream.send(post_with(&headers, message)).head().header("content-length") {
        Some(_) => Value::Null,
        None => stream.event(),
    };
    (stream, first)
}

fn is_granted(first: &Value) -> bool {
    first["method"] == "notifications/subscriptions/acknowledged"
}

#[test]
fn a_uri_whose_read_is_refused_is_left_out_and_never_heard_of() {
    let server = Running::new(desk());
    let uris = [
        "desk://acme/tickets/7",
        "desk://board",
        "desk://globex/tickets/13",
        "later://7",
        "desk://globex/tickets/1",
    ];
    let (mut stream, first) = listen(&server, "globex", &uris);
    assert_eq!(first["params"]["notifications"]["resourceSubscriptions"], json!([uris[4]]));
    let (mut own, _) = listen(&server, "acme", &uris[..1]);

    server
        .catalog
        .add(Resource::new("later://{id}", "later", |(), _| Err::<&str, _>("no".into())))
        .unwrap();
    for uri in uris {
        server.catalog.resource_changed(uri);
    }
    assert_eq!(stream.event()["params"]["uri"], uris[4]);
    assert_eq!(own.event()["params"]["uri"], uris[0]);
}

#[test]
fn one_caller_leaves_places_for_the_others() {
    let server = Running::new(desk().max_subscriptions(8));
    let mut held: Vec<_> = (0..8).map(|_| listen(&server, "greedy", &[])).collect();
    held.retain(|(_, first)| is_granted(first));
    assert_eq!(held.len(), 4);
    let message = latest(request("subscriptions/listen", json!({"notifications": {}})));
    let refusal = server.post(&["Accept: text/event-stream", "X-User: greedy"], message);
    assert_says(refusal.body, "as one caller may, out of 8 (`max_subscriptions`)");
    assert!(is_granted(&listen(&server, "other", &[]).1));

    drop(held);
    eventually(|| is_granted(&listen(&server, "greedy", &[]).1));
}

#[test]
fn each_uri_that_runs_a_handler_counts_against_the_rate_limit() {
    let server = Running::new(desk().rate_limit(4, std::time::Duration::from_secs(3600)));
    let uris = |user| [1, 2, 3].map(|id| format!("desk://{user}/tickets/{id}"));
    let first = |user| listen(&server, user, &uris(user).each_ref().map(|uri| &**uri)).1;
    assert!(is_granted(&first("acme")));
    let refusal = first("acme");
    assert!(!is_granted(&refusal), "{refusal}");
    assert!(is_granted(&first("other")));
}
