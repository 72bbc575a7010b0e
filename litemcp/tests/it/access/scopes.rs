//! A handler with scopes does not exist for a caller who lacks one, and cannot be used by them.

use std::time::Duration;

use litemcp::prelude::*;
use litemcp::protocol::CacheScope;

use super::by_token;
use crate::support::{Running, assert_says, client, echo, latest, names, post_with, request};

const SCOPES: [&str; 2] = ["read", "write"];

fn server() -> ServerBuilder {
    let template = Resource::new("r://{id}", "secret", |(), _| Ok(""))
        .list(|_| Ok(vec![ResourceLink::new("r://1", "one")]));
    by_token(echo())
        .list_cache(Duration::from_secs(60), CacheScope::Public)
        .register(Tool::new("secret", "", |(), _| Ok(())).scopes(SCOPES))
        .register(template.scopes(SCOPES))
        .register(Prompt::new("secret", "", |(), _| Ok("")).scopes(SCOPES))
}

#[test]
fn one_rule_holds_for_lists_completion_and_use() {
    let nobody = client(server());
    let [some, all] = [&SCOPES[..1], &SCOPES]
        .map(|scopes| nobody.with_caller(Caller::new("a").with_scopes(scopes.to_vec())));
    for (client, is_allowed) in [(nobody, false), (some, false), (all, true)] {
        let lists =
            [client.tools(), client.resources(), client.resource_templates(), client.prompts()]
                .map(Result::unwrap);
        let expected: &[_] =
            if is_allowed { &["echo", "secret", "one", "secret", "secret"] } else { &["echo"] };
        assert_eq!(names(&lists.concat()), expected);

        let uses = [
            client.call::<()>("secret", ()).err(),
            client.read("r://1").err(),
            client.prompt("secret", ()).err(),
        ];
        assert_eq!(
            uses.map(|error| error.map(|error| error.code())),
            [(!is_allowed).then_some(ErrorCode::Forbidden); 3]
        );

        let params = json!({"ref": {"type": "ref/prompt", "name": "secret"}, "argument": {"name": "a", "value": ""}});
        assert_eq!(client.request("completion/complete", params).is_ok(), is_allowed);
        assert_eq!(
            client.call::<()>("secrets", ()).unwrap_err().message().contains("did you mean"),
            is_allowed
        );
    }
}

#[test]
fn a_list_that_depends_on_the_caller_is_never_public() {
    let scope =
        |builder, method| client(builder).request(method, json!({})).unwrap()["cacheScope"].take();
    for method in ["tools/list", "resources/list", "resources/templates/list", "prompts/list"] {
        assert_eq!(scope(server(), method), "private");
    }
    assert_eq!(
        scope(by_token(echo()).list_cache(Duration::MAX, CacheScope::Public), "tools/list"),
        "public"
    );
}

#[test]
fn changes_to_what_is_hidden_are_not_announced() {
    let server = Running::new(server());
    let filter = json!({"toolsListChanged": true, "promptsListChanged": true, "resourceSubscriptions": ["r://1"]});
    let listen = latest(request("subscriptions/listen", json!({"notifications": filter})));
    let mut stream = server.connect();
    stream
        .send(post_with(&["Authorization: Bearer guest", "Accept: text/event-stream"], listen))
        .head();
    stream.event();
    server.catalog.resource_changed("r://1");
    server.catalog.remove_prompt("secret");
    server.catalog.remove_tool("echo");
    assert_says(stream.event(), "notifications/tools/list_changed");
}

#[test]
fn escapes_do_not_lead_round_a_template_with_scopes() {
    let show = |variables: Value, _: &CallContext| Ok(variables);
    let private = Resource::new("f://private/{name}", "private", show).scopes(SCOPES);
    let any = Resource::new("f://{+path}", "any", show);
    let client = client(by_token(echo()).register(private).register(any));
    for uri in ["f://private/a", "f://%70rivate/a", "f://private%2Fa"] {
        assert_eq!(client.read(uri).unwrap_err().code(), ErrorCode::Forbidden, "{uri}");
    }
    assert_eq!(client.read("f://%70ublic").unwrap()[0].as_text(), Some(r#"{"path":"public"}"#));
}

#[test]
fn no_other_spelling_of_a_scoped_uri_gets_past_its_scope() {
    let show = |variables: Value, _: &CallContext| Ok(variables);
    let cases: [(&str, &str, &[&str], &[&str]); 8] = [
        (
            "users://admin",
            "users://{id}{?fields}",
            &[
                "users://admin?",
                "users://admin?&",
                "users://admin?fields=",
                "users://admin?fields=name",
                "users://%61dmin?",
                "USERS://ADMIN?",
            ],
            &["users://admins?", "users://guest?fields=admin"],
        ),
        (
            "users://admin",
            "users://{+id}",
            &["users://admin#", "users://admin?x", "users://admin/", "users://admin/x/.."],
            &["users://admin/x"],
        ),
        ("users://a%40b", "users://{id}", &["users://a@b", "users://%61%40b"], &["users://a@c"]),
        ("m://x/a%40b/{box}", "m://x/{user}/{box}", &["m://x/a@b/in"], &["m://x/a@c/in"]),
        (
            "f:///private/{name}",
            "f:///{+path}",
            &[
                "f:///./private/a",
                "f:///x/../private/a",
                "f:///x/%2e%2E/private/a",
                "f:///x%2F..%2Fprivate/a",
                "f:////private//a",
                "f:///private/a?",
            ],
            &["f:///private/../public/a", "f:///Private/a"],
        ),
        (
            "users://x/{id}/keys",
            "users://x/{id}/{part}{?as}",
            &["users://x/7/keys?", "users://x/7/keys?as=pem"],
            &["users://x/7/name?as=keys"],
        ),
        (
            "r://x?b=2&a=1",
            "r://x{?a,b}",
            &["r://x?a=1&b=2", "r://x?b=2&&a=1&"],
            &["r://x?a=1", "r://x?a=2&b=1"],
        ),
        ("r://{+rest}", "r://find?q={q}", &[], &["r://find?q=a"]),
    ];
    for (scoped, open, refused, served) in cases {
        let builder =
            by_token(echo()).register(Resource::new(scoped, "scoped", show).scopes(SCOPES));
        let guest = client(builder.register(Resource::new(open, "open", show).allow_paths()));
        let admin = guest.with_caller(Caller::new("admin").with_scopes(SCOPES));
        for uri in refused {
            assert_eq!(
                guest.read(uri).map_err(|error| error.code()),
                Err(ErrorCode::Forbidden),
                "{uri}"
            );
            assert!(admin.read(uri).is_ok(), "{uri}");
        }
        for uri in served {
            assert!(guest.read(uri).is_ok(), "{uri}");
        }
    }
}

#[test]
fn nor_does_another_spelling_of_a_number_and_authorize_is_asked_too() {
    let open = Resource::new("users://{id}", "open", |variables: Value, _| Ok(variables))
        .input(zod::object().field("id", zod::integer()));
    let builder =
        echo().register(open).register(Resource::new("users://1", "root", |(), _| Ok("")));
    let client = client(builder.authorize(|call| {
        if call.name() == "root" { Err(ToolError::forbidden("no")) } else { Ok(()) }
    }));
    for uri in ["users://1", "users://1.0", "users://1e0", "users://%201"] {
        assert_eq!(client.read(uri).unwrap_err().code(), ErrorCode::Forbidden, "{uri}");
    }
    assert_eq!(client.read("users://2.0").unwrap()[0].as_text(), Some(r#"{"id":2}"#));
}
