//! Each fault costs one request at most. The calculator's tests run out of descriptors and threads.

use std::time::Duration;

use litemcp::prelude::*;
use litemcp::server::Definition;

use crate::support::{Running, call, echo, eventually, failure, post_with, request};

#[derive(schemars::JsonSchema)]
struct Explosive;

impl serde::Serialize for Explosive {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        panic!("in Serialize")
    }
}

impl<'de> serde::Deserialize<'de> for Explosive {
    fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        panic!("in Deserialize")
    }
}

/// Cannot write its result.
#[cfg(feature = "macros")]
#[tool]
fn write() -> (u8, Explosive) {
    (1, Explosive)
}

/// Cannot read its argument.
#[cfg(feature = "macros")]
#[tool]
fn read(value: Explosive) -> Explosive {
    value
}

#[cfg(feature = "macros")]
#[test]
fn a_panic_in_serde_costs_its_own_call() {
    let server =
        Running::new(echo().register(Definition::of(write)).register(Definition::of(read)));
    let mut connection = server.connect();
    for message in [call("write", json!({})), call("read", json!({"value": null}))] {
        assert_eq!(failure(&connection.post(message).json())["code"], "internal");
    }
    assert_eq!(connection.post(call("echo", json!({}))).structured(), json!({}));
}

#[test]
fn a_panic_in_any_hook_costs_at_most_its_own_call() {
    let template = Resource::new("r://{a}", "r", |(), _| Ok(""))
        .list(|_| panic!())
        .complete("a", |_, _| panic!());
    let builder = echo().tool("other", "Is refused", |_| Ok(json!(1))).register(template);
    let server = Running::new(
        builder
            .on_call(|_| panic!())
            .authenticate(|head| {
                head.header("x-panic").map_or_else(|| Ok(Caller::new("a")), |_| panic!())
            })
            .authorize(|call| if call.name() == "other" { panic!() } else { Ok(()) }),
    );
    server.post(&["X-Panic: 1"], call("echo", json!({}))).assert_refusal(500, "internal error");
    let mut connection = server.connect();
    assert_eq!(failure(&connection.post(call("other", json!({}))).json())["code"], "internal");
    let completion = json!({"ref": {"type": "ref/resource", "uri": "r://{a}"}, "argument": {"name": "a", "value": ""}});
    for message in
        [request("resources/list", json!({})), request("completion/complete", completion)]
    {
        assert_eq!(connection.post(message).json()["error"]["code"], -32603);
    }
    assert_eq!(connection.post(call("echo", json!({}))).structured(), json!({}));
}

#[test]
fn a_peer_that_never_reads_gives_its_place_back() {
    let (sent, started) = std::sync::mpsc::channel();
    let flood = Tool::new("flood", "Says more than a socket holds", move |(), _| {
        sent.send(()).unwrap();
        Ok("a".repeat(16 << 20))
    });
    let server = Running::new(
        echo().register(flood).max_connections(1).io_timeout(Duration::from_millis(200)),
    );
    let mut deaf = server.connect();
    deaf.send(post_with(&[], call("flood", json!({}))));
    started.recv().unwrap();
    eventually(|| server.post(&[], call("echo", json!({}))).status == 200);
}
