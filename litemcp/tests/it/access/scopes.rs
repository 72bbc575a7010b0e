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
