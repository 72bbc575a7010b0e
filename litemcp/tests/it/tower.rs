//! The server inside axum, on an executor with one thread.

use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc;
use std::time::Duration;

use axum::Router;
use litemcp::http::Service;
use litemcp::prelude::*;

use crate::support::{
    Connection, Gate, PATIENCE, call, echo, eventually, failure, latest, post_with, request,
};

#[derive(Clone)]
struct Region(&'static str);

fn mount(service: Service) -> SocketAddr {
    serve(Router::new().fallback_service(service).layer(axum::Extension(Region("eu"))))
}

pub fn serve(app: Router) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(
            async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                axum::serve(listener, app).await
            },
        )
    });
    address
}

fn mounted(builder: ServerBuilder) -> SocketAddr {
    mount(builder.into_service().unwrap())
}

#[test]
fn it_has_the_rules_of_the_built_in_server() {
    let builder = echo().max_body_bytes(200).authenticate(|head| {
        head.header("x-bad").map_or(Ok(Caller::new("a")), |_| Err("no".into()))
    });
    let address = mounted(builder);
    let post =
        |header, body: &Value| Connection::to(address).send(post_with(&[header], body)).response();
    let message = call("echo", json!({"a": 1}));
    assert_eq!(post("X-None: 1", &message).structured(), json!({"a": 1}));
    assert_eq!(post("Accept: text/event-stream", &message).events().len(), 1);
    post("Origin: https://example.com", &message).assert_refusal(403, "`allow_origin`");
    post("Host: example.com", &message).assert_refusal(403, "`allow_host`");
    post("Mcp-Name: other", &message).assert_refusal(400, "disagrees with the body");
    post("X-Bad: 1", &message).assert_refusal(401, "no");
    post("X-None: 1", &json!(" ".repeat(200))).assert_refusal(413, "`max_body_bytes`");
}

#[test]
fn a_handler_or_a_hook_that_blocks_does_not_block_the_executor() {
    let gate = Gate::default();
    let hook = gate.clone();
    let address = mounted(echo().register(gate.tool()).authenticate(move |head| {
        head.header("x-wait").inspect(|_| hook.pass());
        Ok(Caller::new("a"))
    }));
    let mut blocked = [Connection::to(address), Connection::to(address)];
    blocked[0].send(post_with(&[], call("wait", json!({}))));
    blocked[1].send(post_with(&["X-Wait: 1"], call("echo", json!({}))));
    gate.await_arrivals(2);
    assert_eq!(Connection::to(address).post(call("echo", json!({}))).structured(), json!({}));
    gate.open();
    assert_eq!(blocked.map(|mut connection| connection.response().status), [200, 200]);
}

#[test]
fn a_stuck_handler_times_out_and_gives_back_its_place() {
    let gate = Gate::default();
    let address =
        mounted(echo().register(gate.tool().timeout(Duration::from_millis(20))).max_connections(1));
    let mut connection = Connection::to(address);
    assert_eq!(failure(&connection.post(call("wait", json!({}))).json())["code"], "timeout");
    assert_eq!(connection.post(call("echo", json!({}))).structured(), json!({}));
    gate.open();
}

#[test]
fn progress_streams_and_a_closed_stream_is_cancellation() {
    let (cancelled, heard) = mpsc::channel();
    let address = mounted(echo().register(Tool::new("work", "", move |(), ctx| {
        ctx.progress(7, None, "");
        eventually(|| ctx.is_cancelled());
        cancelled.send(()).or_internal("the test is over")
    })));
    let message = request("tools/call", json!({"name": "work", "_meta": {"progressToken": 1}}));
    assert_eq!(Connection::to(address).open_stream(message).event()["params"]["progress"], 7);
    heard.recv_timeout(PATIENCE).unwrap();
}

#[test]
fn subscriptions_hear_changes_and_can_be_ended() {
    let service = echo().into_service().unwrap();
    let listen = latest(request(
        "subscriptions/listen",
        json!({"notifications": {"toolsListChanged": true}}),
    ));
    let mut stream = Connection::to(mount(service.clone())).open_stream(listen);
    stream.event();
    service.catalog().remove_tool("echo");
    service.end_subscriptions();
    assert_eq!(stream.event()["method"], "notifications/tools/list_changed");
    assert_eq!(
        (stream.event()["result"]["resultType"].as_str(), stream.chunk()),
        (Some("complete"), None)
    );
}

#[test]
fn a_shutdown_answers_for_the_calls_that_outlast_it() {
    let gate = Gate::default();
    let service = echo()
        .register(gate.tool())
        .drain_timeout(Duration::from_millis(20))
        .into_service()
        .unwrap();
    let mut connection = Connection::to(mount(service.clone()));
    connection.send(post_with(&[], call("wait", json!({}))));
    gate.await_arrivals(1);
    service.shutdown();
    assert_eq!(failure(&connection.response().json())["code"], "timeout");
    gate.open();
}

#[test]
fn middleware_runs_and_sees_the_extensions_of_the_request() {
    let address = mounted(echo().around(|call, _| {
        let region = call.context().request().and_then(|head| head.extension::<Region>());
        litemcp::server::Output::of_tool(json!({"region": region.map(|region| region.0)}))
    }));
    assert_eq!(Connection::to(address).post(call("echo", json!({}))).structured()["region"], "eu");
}

#[test]
fn it_answers_wherever_it_is_nested() {
    let service = echo().route("/version", |_| Ok("1")).into_service().unwrap();
    let address =
        serve(Router::new().nest_service("/mcp", service.clone()).nest_service("/api", service));
    for path in ["/mcp", "/mcp/", "/api/mcp"] {
        let request = post_with(&[], call("echo", json!({}))).replacen("/mcp", path, 1);
        assert_eq!(
            Connection::to(address).send(request).response().structured(),
            json!({}),
            "{path}"
        );
    }
    for (path, status) in [("ready", 200), ("version", 200), ("other", 404)] {
        let request = format!("GET /api/{path} HTTP/1.1\r\nHost: localhost\r\n\r\n");
        assert_eq!(Connection::to(address).send(request).response().status, status, "{path}");
    }
}

#[test]
fn a_plain_handler_can_spawn_on_the_runtime_of_its_host() {
    let address = mounted(echo().register(Tool::new("spawn", "", |(), _| {
        let (done, heard) = mpsc::channel();
        tokio::spawn(async move { done.send(7) });
        Ok(json!({"heard": heard.recv_timeout(PATIENCE).ok()}))
    })));
    assert_eq!(Connection::to(address).post(call("spawn", json!({}))).structured()["heard"], 7);
}

#[cfg(feature = "tasks")]
#[test]
fn dropping_the_service_holds_up_no_executor_and_the_runtime_waits_for_its_tasks() {
    use crate::support::{Events, Gate, PATIENCE, builder, call};
    use tower_service::Service as _;

    let (gate, events) = (Gate::default(), Events::default());
    let server = events.watch(builder()).register(gate.tool().task());
    let server = server.task_patience(Duration::ZERO).drain_timeout(PATIENCE * 4);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        let mut service = server.into_service().unwrap();
        let request = axum::http::Request::post("/mcp").header("host", "localhost");
        service.call(request.body(call("wait", json!({})).to_string()).unwrap()).await.unwrap();
        gate.await_arrivals(1);
        service.shutdown();
        drop(service);
        assert!(!events.take().concat().contains("tasks/run"));
        gate.open();
    });
    drop(runtime);
    assert!(events.take().contains(&"tasks/run wait Ok".to_owned()));
}
