//! Roots that a handler can do without.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use litemcp::elicitation::{Answer, Root};
use litemcp::prelude::*;

use super::{Older, replica, text_of};
use crate::support::{Link, Running, assert_says, builder, call, client};

/// Gives its first root, and how often it has run.
fn place(name: &str) -> Tool {
    let runs = AtomicU32::new(0);
    Tool::new(name, "", move |(), ctx| {
        let root = ctx.roots("r").ok().and_then(|roots| roots.into_iter().next());
        Ok(format!(
            "{} {}",
            root.as_ref().map_or("fallback", Root::uri),
            runs.fetch_add(1, SeqCst) + 1
        ))
    })
}

fn start(link: &Link) -> Running {
    let hasty = place("hasty").timeout(Duration::from_secs(2));
    Running::new(replica(link).register(place("place")).register(hasty))
}

fn unasked(client: &Older) -> String {
    text_of(&client.post(&call("place", json!({}))).json()).to_owned()
}

fn announce_change(client: &Older) {
    client.post(&json!({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}));
}

#[test]
fn the_answer_is_kept_on_every_replica_until_it_changes() {
    let link = Link::new();
    let (a, b) = (start(&link), start(&link));
    let client = Older::new(a.address);
    let answered = |uri: &str, is_overtaken: bool| {
        let (mut stream, question) = client.call("place");
        if is_overtaken {
            announce_change(&client);
        }
        client.answer(&question, &json!({"roots": [{"uri": uri}]}));
        text_of(&stream.event()).to_owned()
    };
    assert_eq!(answered("file:///a", false), "file:///a 1");
    assert_eq!(unasked(&client.at(b.address)), "file:///a 1");
    let stored = link.contents();
    assert_eq!(stored[0].1, r#"v1.{"answered":{"roots":[{"uri":"file:///a"}]}}"#, "{stored:?}");
    announce_change(&client.at(b.address));
    assert_eq!(answered("file:///b", true), "file:///b 2");
    assert_eq!(answered("file:///c", false), "file:///c 3");
    assert_eq!(Older::new(a.address).call("place").1["method"], "roots/list");
}

#[test]
fn the_fallback_serves_a_client_that_has_none_fails_or_stays_silent() {
    let server = start(&Link::new());
    assert_eq!(unasked(&Older::of(server.address, "2025-11-25", &json!({}))), "fallback 1");

    let failing = Older::new(server.address);
    let (mut stream, question) = failing.call("place");
    failing.post(&json!({"jsonrpc": "2.0", "id": question["id"], "error": {"code": -32601, "message": "no"}}));
    assert_eq!([text_of(&stream.event()), &unasked(&failing)], ["fallback 2", "fallback 3"]);

    let silent = Older::new(server.address);
    for (tool, expected) in [("hasty", "fallback 1"), ("place", "fallback 4")] {
        let (mut stream, _) = silent.call(tool);
        assert_eq!(stream.event()["method"], "notifications/cancelled");
        assert_eq!(text_of(&stream.event()), expected);
    }
    assert_eq!(unasked(&silent), "fallback 5");
}

#[test]
fn a_newer_client_may_have_none_too() {
    let optional = Tool::new("optional", "", |(), ctx| {
        Ok(json!(ctx.optional_roots("r")?.map(|all| all.len())))
    });
    let required = Tool::new("required", "", |(), ctx| ctx.roots("r").map(drop));
    let client = client(builder().register(optional).register(required));
    let giving = client.with_answer("r", Answer::Accepted(json!(["file:///a"])));
    assert_eq!(giving.call::<Option<u8>>("optional", ()).unwrap(), Some(1));
    for without in [client.with_capabilities([]), client.with_answer("r", Answer::Declined)] {
        assert_eq!(without.call::<Option<u8>>("optional", ()).unwrap(), None);
        assert_says(without.call::<()>("required", ()).unwrap_err(), "has given no roots");
    }
}

#[cfg(unix)]
#[test]
fn a_root_has_the_path_of_a_file_uri_of_this_machine() {
    for (uri, path) in [
        ("file:///a%20b/%C3%A9", Some("/a b/é")),
        ("FILE://localhost/a", Some("/a")),
        ("file:/a", Some("/a")),
        ("file:///100% a", Some("/100% a")),
        ("file://other/a", None),
        ("file://localhost.example/a", None),
        ("https:///a", None),
    ] {
        assert_eq!(Root::new(uri).path(), path.map(Into::into), "{uri}");
    }
}
