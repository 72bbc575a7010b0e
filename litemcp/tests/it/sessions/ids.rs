//! The id, and what holds without one.

use litemcp::prelude::*;

use super::{Older, replica, text_of};
use crate::support::{Events, Link, Running, assert_says, builder, call, latest, request};

#[test]
fn without_the_setting_there_is_no_session_and_the_error_says_what_did_not_happen() {
    let events = Events::default();
    let ask = Tool::new("ask", "", |(), ctx| {
        ctx.elicit_url("page", "Pay.", "https://example.com").map(drop)
    });
    let server = Running::new(events.watch(builder().register(ask)));
    let reply = server.post(&["Mcp-Session-Id: any"], call("ask", json!({}))).json();
    assert_says(text_of(&reply), "the user could not be asked, and nothing was confirmed");
    assert_says(&events.take_at_least(1)[0], "`legacy_sessions()`");

    let hello = server.post(&[], request("initialize", json!({})));
    assert_eq!(
        (hello.header("mcp-session-id"), &hello.json()["result"]["capabilities"]["tools"]),
        (None, &json!({"listChanged": false}))
    );
    assert_eq!(server.post(&[], json!({"jsonrpc": "2.0", "id": 1, "result": {}})).status, 202);
    assert_eq!(
        server.send("GET /mcp HTTP/1.1\r\nHost: localhost\r\nMcp-Session-Id: any\r\n\r\n").status,
        405
    );
}

#[test]
fn initializing_stores_nothing_and_a_page_can_read_the_id() {
    let link = Link::new();
    let server = Running::new(replica(&link));
    let hello = server.post(&["Origin: http://localhost:3000"], request("initialize", json!({})));
    assert_eq!(hello.json()["result"]["capabilities"]["tools"]["listChanged"], true);
    assert_says(format!("{hello:?}"), r#"("access-control-expose-headers", "Mcp-Session-Id")"#);
    let client = Older::new(server.address);
    assert_eq!(
        client.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).status,
        202
    );
    assert_eq!(
        client.post(&request("logging/setLevel", json!({"level": "info"}))).json()["result"],
        json!({})
    );
    assert_ne!(client.id, Older::new(server.address).id);
    assert_eq!(link.contents(), []);
}

#[test]
fn an_id_that_does_not_open_is_ignored() {
    let (link, events) = (Link::new(), Events::default());
    let (server, namesake) =
        (Running::new(events.watch(replica(&link))), Running::new(replica(&link).name("other")));
    let own = Older::new(server.address);
    for client in [
        Older { token: "b", ..own.clone() },
        Older { id: own.id.replace("v1.", "v2."), ..own.clone() },
        Older { id: own.id[..own.id.len() - 4].to_owned(), ..own.clone() },
        Older { id: "é".to_owned(), ..own.clone() },
        Older::new(namesake.address).at(server.address),
    ] {
        assert_eq!(
            client.post(&request("tools/list", json!({}))).json()["result"]["tools"][0]["name"],
            "ask"
        );
        assert_says(text_of(&client.post(&call("ask", json!({}))).json()), "could not be asked");
        assert_eq!(
            ["GET", "DELETE"].map(|method| client.begin(method, "").response().status),
            [405; 2]
        );
    }
    assert_says(events.take().concat(), "`request_state_secrets`");
}

#[test]
fn a_client_of_the_latest_revision_sees_no_difference() {
    let server = Running::new(replica(&Link::new()));
    let reply = Older::new(server.address).post(&latest(call("ask", json!({}))));
    assert_eq!(
        (reply.header("mcp-session-id"), &reply.json()["result"]["resultType"]),
        (None, &json!("input_required"))
    );
}

#[test]
fn an_id_of_version_1_still_opens_with_its_revision_and_its_record() {
    use litemcp::store::Store;
    let link = Link::new();
    let tell = Tool::new("tell", "", |(), ctx| {
        ctx.log(LogLevel::Debug, "wanted");
        Ok(ctx.protocol_version())
    });
    let server = Running::new(replica(&link).register(tell).register(Resource::new(
        "r://a",
        "a",
        |(), _| Ok(""),
    )));
    let [id, key, record] = *include_str!("session_v1.txt").lines().collect::<Vec<_>>() else {
        panic!()
    };
    link.swap(key, None, Some(record.as_bytes()), crate::support::PATIENCE).unwrap();
    let client = Older { address: server.address, id: id.to_owned(), token: "a" };
    let (mut stream, logged) = client.call("tell");
    assert_eq!(
        (&logged["params"]["data"], text_of(&stream.event())),
        (&json!("wanted"), "2025-06-18")
    );
    assert_eq!(client.call("ask").1["method"], "elicitation/create");
    let mut news = client.stream("GET", "");
    server.catalog.resource_changed("r://a");
    assert_eq!(news.event()["params"]["uri"], "r://a");
}
