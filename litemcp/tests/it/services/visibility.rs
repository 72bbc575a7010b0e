//! A server that hides items must be indistinguishable from one that never had them.

use std::time::Duration;

use litemcp::prelude::*;
use litemcp::protocol::CacheScope;
use litemcp::server::{Changes, Definition};

use crate::support::{Running, builder, call, latest, names, post_with, request};

const HOUR: Duration = Duration::from_secs(3600);

fn tool(name: &str) -> Tool {
    Tool::new(name, "", |(), _| Ok("called"))
        .input(zod::object().field("n", zod::integer().default(1)))
}

fn resource(uri: &str, name: &'static str) -> Resource {
    Resource::new(uri, name, move |(), _| Ok(name)).cache(HOUR, CacheScope::Public)
}

fn hidden() -> Vec<Definition> {
    let values = |_: &Completion, _: &CallContext| Ok(vec!["root".to_owned()]);
    let users = resource("d://users/{id}", "admin_users").complete("id", values);
    let prompt = Prompt::new("admin_ask", "", |(), _| Ok(""))
        .input(zod::object().field("who", zod::string()));
    vec![
        tool("admin_purge").into(),
        tool("b_admin_scoped").scopes(["admin"]).into(),
        tool("z_admin_last").into(),
        resource("d://config", "admin_config").into(),
        Resource::new("d://open/keys", "admin_keys", |(), _| Ok("keys")).scopes(["admin"]).into(),
        users.list(|_| Ok(vec![ResourceLink::new("d://users/root", "root")])).into(),
        prompt.complete("who", values).into(),
    ]
}

fn serve(more: Vec<Definition>) -> Running {
    let open = builder()
        .authenticate(|head| Ok(Caller::new(head.header("x-user").unwrap_or("guest"))))
        .visible(|caller, item| {
            !item.name().contains("admin_") || caller.is_some_and(|c| c.id() == "root")
        })
        .list_cache(HOUR, CacheScope::Public)
        .page_size(1)
        .register(tool("a"))
        .register(tool("c"))
        .register(resource("d://open/{id}", "open"));
    Running::new(more.into_iter().fold(open, ServerBuilder::register))
}

#[test]
fn no_reply_differs() {
    let (with, without) = (serve(hidden()), serve(Vec::new()));
    let complete = |reference: Value, name| {
        request(
            "completion/complete",
            json!({"ref": reference, "argument": {"name": name, "value": ""}}),
        )
    };
    let mut messages = vec![
        request("server/discover", json!({})),
        request("initialize", json!({"protocolVersion": "2025-11-25"})),
        complete(json!({"type": "ref/resource", "uri": "d://users/{id}"}), "id"),
        complete(json!({"type": "ref/resource", "uri": "d://users/{ix}"}), "id"),
        complete(json!({"type": "ref/prompt", "name": "admin_ask"}), "who"),
    ];
    for list in ["tools", "prompts", "resources", "resources/templates"] {
        // The start, and the cursors after `a` and `c`.
        for cursor in ["", "v1.YQ==", "v1.Yw=="] {
            messages.push(request(&format!("{list}/list"), json!({"cursor": cursor})));
        }
    }
    for name in ["admin_purge", "admin_purg", "b_admin_scoped", "admin_ask", "admin_as"] {
        messages.extend([call(name, json!({})), call(name, json!({"n": "wrong"}))]);
        messages.push(request("prompts/get", json!({"name": name})));
    }
    for uri in [
        "d://config",
        "D://config",
        "d://users/root",
        "d://open/keys",
        "d://open/%6Beys",
        "d://open/1",
    ] {
        messages.push(request("resources/read", json!({"uri": uri})));
    }
    for message in messages.into_iter().flat_map(|message| [latest(message.clone()), message]) {
        let [one, other] = [&with, &without].map(|server| server.post(&[], &message));
        assert_eq!((one.status, &one.body), (other.status, &other.body), "{message}");
        let may_be_shared = message["method"] == "server/discover";
        assert!(may_be_shared || !one.body.contains("public"), "{}", one.body);
    }
}

#[test]
fn whoever_may_see_it_has_it() {
    let server = serve(hidden());
    let as_root = |message| server.post(&["X-User: root"], message).json()["result"].take();
    assert_eq!(as_root(call("admin_purge", json!({})))["content"][0]["text"], "called");
    let page = as_root(request("tools/list", json!({"cursor": "v1.YQ=="})));
    assert_eq!(names(page["tools"].as_array().unwrap()), ["admin_purge"]);
    assert_eq!(
        as_root(request("resources/read", json!({"uri": "d://config"})))["cacheScope"],
        "private"
    );
}

#[test]
fn no_notification_tells_of_it() {
    let server = serve(hidden());
    let uris = ["d://config", "d://nothing", "d://open/1", "d://users/root"];
    let filter = json!({"toolsListChanged": true, "promptsListChanged": true, "resourceSubscriptions": uris});
    let listen = |user: &str| {
        let message = latest(request("subscriptions/listen", json!({"notifications": filter})));
        let mut stream = server.connect();
        stream.send(post_with(&["Accept: text/event-stream", user], message)).head();
        let granted = stream.event()["params"]["notifications"]["resourceSubscriptions"].take();
        (stream, granted.as_array().unwrap().clone())
    };
    let [(mut guest, of_guest), (mut root, of_root)] =
        ["X-User: guest", "X-User: root"].map(listen);
    // What is hidden is left out, as what does not exist is.
    assert_eq!((of_guest, of_root.len()), (vec![json!("d://open/1")], 3));
    let changes = Changes::new().add(tool("admin_new")).replace(tool("admin_purge"));
    server.catalog.apply(changes.remove_prompt("admin_ask")).unwrap();
    for uri in ["d://config", "d://users/root", "d://open/1"] {
        server.catalog.resource_changed(uri);
    }
    assert_eq!(guest.event()["params"]["uri"], "d://open/1");
    assert_eq!([(); 5].map(|()| root.event())[4]["params"]["uri"], "d://open/1");
}

#[test]
fn a_hook_that_panics_hides() {
    let builder = builder().register(tool("a")).register(tool("b"));
    let client = crate::support::client(builder.visible(|_, item| item.name() == "a" || panic!()));
    assert_eq!(names(&client.tools().unwrap()), ["a"]);
}
