//! What the operator is told of the server's own failures, and what the client is with `show_causes`.

use std::process::Command;
use std::{env, io, thread};

use litemcp::prelude::*;

use crate::support::{
    Link, Running, assert_says, builder, call, client, dispatch, failure, request,
};

const IS_CHILD: &str = "LITEMCP_TEST_CHILD";

/// Runs this test again in a process of its own, where it does `work`. Gives the library's lines.
fn logged(work: impl FnOnce()) -> Vec<String> {
    if env::var_os(IS_CHILD).is_some() {
        work();
        std::process::exit(0);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([thread::current().name().unwrap(), "--exact", "--nocapture"]).env(IS_CHILD, "1");
    let output = child.output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{text}");
    text.lines().filter_map(|line| line.strip_prefix("litemcp: ")).map(str::to_owned).collect()
}

fn broken<T>(cause: &str) -> Result<T, ToolError> {
    Err(io::Error::other(ToolError::internal("query failed").with_source(cause)))
        .or_internal("no search")
}

fn faulty() -> ServerBuilder {
    let echo = Tool::new("withheld", "", |args: Value, _| Ok(args));
    builder()
        .tool("internal", "", |_| broken("disk full"))
        .tool("forging", "", |args| broken(args["text"].as_str().unwrap()))
        .tool("missing", "", |_| Err(io::Error::from(io::ErrorKind::NotFound).into()))
        .tool("busy", "", |_| Err(ToolError::rate_limited("wait")))
        .register(echo.output(zod::object().field("pin", zod::integer())))
        .register(Resource::new("users://{id}", "user", |(), _| broken::<&str>("disk full")))
}

#[test]
fn each_failure_of_the_server_is_one_line_with_its_cause_and_no_argument() {
    let lines = logged(|| {
        let client = client(faulty());
        for tool in ["internal", "missing", "busy", "unknown", "withheld"] {
            assert!(client.call::<Value>(tool, json!({"pin": "secret"})).is_err());
        }
        assert!(
            client.call::<Value>("forging", json!({"text": "a\nlitemcp: b\u{1b}[0m"})).is_err()
        );
        assert!(client.read("users://secret").is_err());

        let server = faulty()
            .authenticate(|_| broken("no table"))
            .route("/page", |_| broken::<&str>("no page"));
        let server = Running::new(server);
        assert_eq!([server.post(&[], "{}").status, server.get("/page").status], [500, 500]);
    });
    assert_eq!(
        lines,
        [
            "tool `internal` failed: no search: query failed: disk full",
            "tool `withheld` failed: the tool has run, but its result does not fit its output schema: /pin: expected an integer",
            "tool `forging` failed: no search: query failed: a\u{fffd}litemcp: b\u{fffd}[0m",
            "resource `users://{id}` failed: no search: query failed: disk full",
            "`authenticate` failed: no search: query failed: no table",
            "the route `/page` failed: no search: query failed: no page",
        ]
    );
}

#[test]
fn an_outage_of_the_store_is_logged_once_though_no_call_fails() {
    let lines = logged(|| {
        let link = Link::new();
        let server = Running::new(builder().store(link.clone()));
        link.cut(true);
        crate::support::eventually(|| server.get("/ready").status == 503);
        // A quiet store is probed after a second, and then several times more.
        thread::sleep(std::time::Duration::from_secs(3));
    });
    assert_eq!(lines, ["the store failed: the server cannot reach its store: the link is cut"]);
}

#[test]
fn a_flood_is_bounded() {
    let lines = logged(|| {
        let client = client(faulty());
        for _ in 0..300 {
            assert!(client.call::<Value>("forging", json!({"text": "x".repeat(10_000)})).is_err());
        }
    });
    assert!(lines.len() < 100 && lines.iter().all(|line| line.len() < 2100), "{}", lines.len());
    assert_says(&lines[20], "too many failures");
}

#[test]
fn on_call_replaces_the_log() {
    let lines = logged(|| drop(client(faulty().on_call(|_| {})).call::<Value>("internal", ())));
    assert_eq!(lines, [""; 0]);
}

#[cfg(feature = "tracing")]
#[test]
fn a_subscriber_gets_an_event_in_place_of_the_line() {
    let lines = logged(|| {
        let folder = tempfile::tempdir().unwrap();
        let file = std::fs::File::create(folder.path().join("log")).unwrap();
        tracing_subscriber::fmt().with_writer(file).init();
        assert!(client(faulty()).call::<Value>("internal", ()).is_err());
        let log = std::fs::read_to_string(folder.path().join("log")).unwrap();
        assert_eq!(log.lines().count(), 1, "{log}");
        assert_says(&log, "ERROR");
        assert_says(&log, "tool `internal` failed: no search: query failed: disk full");
    });
    assert_eq!(lines, [""; 0]);
}

#[test]
fn a_client_reads_the_causes_only_with_show_causes() {
    let chain = "no search: query failed: disk full";
    for (server, message) in [(faulty(), "no search"), (faulty().show_causes(), chain)] {
        let server = server.build().unwrap();
        let reply = dispatch(&server, call("internal", json!({})));
        assert_eq!(
            [&failure(&reply)["message"], &reply["result"]["content"][0]["text"]],
            [message; 2]
        );
        let reply = dispatch(&server, request("resources/read", json!({"uri": "users://1"})));
        assert_eq!(reply["error"]["message"], message);
    }
    #[cfg(feature = "tasks")]
    {
        let job = Tool::new("job", "", |(), _| broken::<()>("disk full")).task();
        let server = builder().register(job).show_causes().build().unwrap();
        assert_eq!(failure(&dispatch(&server, call("job", json!({}))))["message"], chain);
        let client = litemcp::testing::Client::new(server).with_tasks();
        assert_eq!(client.call::<()>("job", ()).unwrap_err().message(), chain);
    }
}
