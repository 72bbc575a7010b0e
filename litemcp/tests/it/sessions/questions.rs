//! Questions, as requests on the stream of a call.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use litemcp::elicitation::Sampling;
use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Confirm, Older, replica, text_of, yes};
use crate::support::{Link, PATIENCE, Running, assert_says, builder, call, eventually, request};

const MOMENT: Duration = Duration::from_millis(50);

/// Roots, two questions in one round, a step, and one more question.
fn inquiry() -> Tool {
    let steps = AtomicU32::new(0);
    Tool::new("inquiry", "", move |(), ctx| {
        let page = ctx.elicit_url("page", "Pay.", "https://example.com/pay");
        let (reply, roots) =
            (ctx.sample("model", &Sampling::new([Message::user("Hi.")], 9)), ctx.roots("roots"));
        let (page, reply, roots) = (page?, reply?, roots?);
        let step = ctx.once("step", || Ok(steps.fetch_add(1, SeqCst)))?;
        let sure =
            ctx.elicit::<Confirm>("sure", "Sure?")?.accepted().is_some_and(|answer| answer.yes);
        Ok(format!("{page:?} {:?} {} {step} {sure}", reply.content().as_text(), roots.len()))
    })
}

fn response_to(question: &Value) -> Value {
    match question["method"].as_str().unwrap() {
        "roots/list" => json!({"roots": [{"uri": "file:///a"}]}),
        "sampling/createMessage" => {
            json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "Ho."}})
        }
        _ if question["params"]["mode"] == "url" => {
            assert!(question["params"]["elicitationId"].is_string());
            json!({"action": "accept"})
        }
        _ => yes(),
    }
}

/// The answers go to `other`, and those of the first round in the opposite order.
fn assert_inquiry(client: &Older, other: &Older) {
    let (mut stream, roots) = client.call("inquiry");
    assert_eq!(other.answer(&roots, &response_to(&roots)).status, 202);
    for question in [stream.event(), stream.event()].iter().rev() {
        assert_eq!(other.answer(question, &response_to(question)).status, 202);
    }
    assert_eq!(other.answer(&stream.event(), &yes()).status, 202);
    assert_eq!(text_of(&stream.event()), r#"Accepted(()) Some("Ho.") 1 0 true"#);
}

#[test]
fn every_kind_is_asked_and_the_answers_may_land_on_another_replica() {
    let link = Link::new();
    let (a, b) = (Running::new(replica(&link).register(inquiry())), Running::new(replica(&link)));
    let client = Older::new(b.address);
    assert_inquiry(&client.at(a.address), &client);
    assert_eq!(client.begin("DELETE", "").response().status, 204);
    assert_eq!(link.contents(), []);
}

#[cfg(feature = "tasks")]
#[test]
fn a_task_asks_too() {
    let server = Running::new(replica(&Link::new()).register(inquiry().task()));
    let client = Older::new(server.address);
    assert_inquiry(&client, &client);
}

#[cfg(all(feature = "tokio", feature = "tower"))]
#[test]
fn it_is_the_same_under_tower() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let (address, service) = (
        listener.local_addr().unwrap(),
        replica(&Link::new()).register(inquiry()).into_service().unwrap(),
    );
    let catalog = service.catalog();
    runtime.spawn(
        axum::serve(listener, axum::Router::new().route_service("/mcp", service)).into_future(),
    );
    let client = Older::new(address);
    assert_inquiry(&client, &client);
    let mut news = client.stream("GET", "");
    catalog.remove_tool("ask");
    assert_eq!(news.event()["method"], "notifications/tools/list_changed");
    assert_eq!(client.begin("DELETE", "").response().status, 204);
    while news.chunk().is_some() {}
}

#[test]
fn on_a_custom_transport_a_pipe_is_a_session_by_itself() {
    let server = builder().register(inquiry()).build().unwrap();
    let (outbox, inbox) = mpsc::channel::<Value>();
    let send = move |message: &[u8]| outbox.send(serde_json::from_slice(message).unwrap()).unwrap();
    let session = server.session(None, send.clone());
    let receive =
        |message: Value| session.receive(message.to_string().as_bytes()).reply_to(send.clone());
    let next = || inbox.recv_timeout(PATIENCE).unwrap();
    receive(request(
        "initialize",
        json!({"capabilities": {"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}}}),
    ));
    next();
    thread::scope(|scope| {
        scope.spawn(|| receive(call("inquiry", json!({}))));
        for question in std::iter::repeat_with(next).take(4) {
            receive(
                json!({"jsonrpc": "2.0", "id": question["id"], "result": response_to(&question)}),
            );
        }
        assert_says(text_of(&next()), "1 0 true");
    });
    server.catalog().remove_tool("inquiry");
    assert_eq!(next()["method"], "notifications/tools/list_changed");
    drop((session, send));
    assert_eq!(inbox.recv_timeout(PATIENCE), Err(mpsc::RecvTimeoutError::Disconnected));
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    #[schemars(title = "Small")]
    S,
    #[schemars(title = "Large")]
    L,
}

#[test]
fn each_is_in_the_shape_of_its_revision_or_is_a_clear_error() {
    #[derive(Deserialize, JsonSchema)]
    struct One {
        _size: Size,
    }
    #[derive(Deserialize, JsonSchema)]
    struct Many {
        _sizes: Vec<Size>,
    }
    let one = Tool::new("one", "", |(), ctx| ctx.elicit::<One>("k", "?").map(drop));
    let page =
        Tool::new("page", "", |(), ctx| ctx.elicit_url("k", "?", "https://example.com").map(drop));
    let many = Tool::new("many", "", |(), ctx| ctx.elicit::<Many>("k", "?").map(drop));
    let server = Running::new(replica(&Link::new()).register(one).register(many).register(page));
    let all = json!({"elicitation": {"form": {}, "url": {}}});
    let [march, june, november] = ["2025-03-26", "2025-06-18", "2025-11-25"]
        .map(|revision| Older::of(server.address, revision, &all));
    let titled = json!([{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]);
    let field = |client: &Older, tool, name| {
        client.call(tool).1["params"]["requestedSchema"]["properties"][name].take()
    };
    assert_eq!(field(&november, "one", "_size"), json!({"type": "string", "oneOf": titled}));
    assert_eq!(
        field(&november, "many", "_sizes"),
        json!({"type": "array", "items": {"anyOf": titled}})
    );
    assert_eq!(
        field(&june, "one", "_size"),
        json!({"type": "string", "enum": ["s", "l"], "enumNames": ["Small", "Large"]})
    );
    assert_eq!(june.call("one").1["params"].get("mode"), None);

    let unable = Older::of(server.address, "2025-11-25", &json!({}));
    for (client, tool, why) in [
        (&june, "many", "`_sizes` is a list"),
        (&june, "page", r#"2025-06-18, lacks the capabilities {"elicitation":{"url":{}}}"#),
        (&march, "one", "2025-03-26, lacks"),
        (&unable, "one", "2025-11-25, lacks"),
    ] {
        let reply = client.post(&call(tool, json!({}))).json();
        assert_says(text_of(&reply), "nothing was confirmed");
        assert_says(text_of(&reply), why);
    }
    let without_stream =
        server.post(&[&format!("Mcp-Session-Id: {}", november.id)], call("one", json!({})));
    assert_says(text_of(&without_stream.json()), "takes no event stream");
}

#[test]
fn an_answer_counts_only_from_its_session_and_caller_and_only_once() {
    let server = Running::new(replica(&Link::new()));
    let client = Older::new(server.address);
    let (mut stream, question) = client.call("ask");
    let no = json!({"action": "decline"});
    Older::new(server.address).answer(&question, &no).assert_refusal(400, "no open question");
    Older { token: "b", ..client.clone() }
        .answer(&question, &no)
        .assert_refusal(400, "needs the session id");
    for id in [json!(1), json!("other"), Value::Null] {
        client.answer(&json!({"id": id}), &no).assert_refusal(400, "no open question");
    }
    assert_eq!(client.answer(&question, &yes()).status, 202);
    client.answer(&question, &no).assert_refusal(400, "no open question");
    assert_eq!(text_of(&stream.event()), "Some(true)");
}

#[test]
fn however_the_wait_ends_it_frees_its_place_and_its_record() {
    let link = Link::new();
    let (server, other) =
        (Running::new(replica(&link).max_waiting_calls(1)), Running::new(replica(&link)));
    let client = Older::new(server.address);
    let cancel = json!({"method": "notifications/cancelled", "params": {"requestId": 1}});
    for (mut message, result) in [
        (json!({"result": {"action": "decline"}}), "None"),
        (json!({"result": {"action": "cancel"}}), "None"),
        (json!({"result": {"action": "accept", "content": {"yes": 7}}}), "does not fit its form"),
        (json!({"result": null}), "needs an `action`"),
        (
            json!({"error": {"code": -1, "message": "no\nscreen"}}),
            r#"confirmed: the client has answered with the error "no\nscreen""#,
        ),
        (cancel, "cancelled"),
    ] {
        let (mut stream, question) = client.call("ask");
        assert_says(
            text_of(&Older::new(server.address).post(&call("ask", json!({}))).json()),
            "`max_waiting_calls`",
        );
        message["jsonrpc"] = json!("2.0");
        if message.get("method").is_none() {
            message["id"] = question["id"].clone();
        }
        assert_eq!(client.at(other.address).post(&message).status, 202);
        let reply =
            std::iter::repeat_with(|| stream.event()).find(|event| event["id"] == 1).unwrap();
        assert_says(text_of(&reply), result);
        assert_eq!(link.contents(), []);
    }
    drop(client.call("ask"));
    eventually(|| link.contents().is_empty());
}

#[test]
fn the_wait_is_kept_alive_and_has_a_limit_of_its_own() {
    let server =
        Running::new(replica(&Link::new()).tool_timeout(MOMENT * 10).keep_alive_interval(MOMENT));
    let client = Older::new(server.address);
    let (mut stream, question) = client.call("ask");
    for _ in 0..12 {
        assert_eq!(stream.chunk().unwrap(), ":\n\n");
    }
    client.answer(&question, &yes());
    assert_eq!(text_of(&stream.event()), "Some(true)");

    let hasty = Running::new(replica(&Link::new()).request_state_lifetime(MOMENT));
    let (mut stream, question) = client.at(hasty.address).call("ask");
    assert_eq!(stream.event()["params"], json!({"requestId": question["id"]}));
    assert_says(
        text_of(&stream.event()),
        "did not answer within 50ms (`request_state_lifetime`), and nothing was confirmed",
    );
    client.at(hasty.address).answer(&question, &yes()).assert_refusal(400, "no open question");
}

#[test]
fn a_store_that_is_down_refuses_a_new_question_and_keeps_an_open_one() {
    let link = Link::new();
    let server = Running::new(replica(&link).store(link.clone()));
    let client = Older::new(server.address);
    let (mut stream, question) = client.call("ask");
    link.cut(true);
    let error = client.post(&call("ask", json!({}))).structured()["error"].take();
    assert_eq!((&error["code"], &error["retryable"]), (&json!("upstream"), &json!(true)));
    assert_eq!(client.answer(&question, &yes()).status, 503);
    link.cut(false);
    assert_eq!(client.answer(&question, &yes()).status, 202);
    assert_eq!(text_of(&stream.event()), "Some(true)");
}
