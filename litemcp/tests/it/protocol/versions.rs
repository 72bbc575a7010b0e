//! Which revision a message is held to, and what the server says about itself.

use litemcp::prelude::*;
use litemcp::protocol::{CacheScope, Icon};

use crate::support::{
    CAPABILITIES_KEY, LATEST, Running, VERSION_KEY, builder, call, dispatch, echo, latest, request,
};

const STRICT: &str = "MCP-Protocol-Version: 2026-07-28";

fn stating(version: &str, method: &str) -> Value {
    request(method, json!({"_meta": {VERSION_KEY: version}}))
}

fn outcome(headers: &[&str], message: Value) -> (u16, Option<i64>) {
    let response = Running::new(echo()).post(headers, message);
    (response.status, response.json()["error"]["code"].as_i64())
}

#[test]
fn the_header_and_the_body_must_agree() {
    assert_eq!(outcome(&[STRICT], stating("2025-11-25", "tools/list")), (400, Some(-32020)));
    assert_eq!(
        outcome(&["MCP-Protocol-Version: 1999"], stating(LATEST, "tools/list")),
        (400, Some(-32020))
    );
}

#[test]
fn an_unknown_version_is_refused_with_those_that_are_supported() {
    assert_eq!(
        outcome(&["MCP-Protocol-Version: 1999"], request("ping", json!({}))),
        (400, Some(-32022))
    );
    assert_eq!(
        outcome(&["MCP-Protocol-Version: 1999"], request("initialize", json!({}))),
        (200, None)
    );
    let error = &dispatch(&echo().build().unwrap(), stating("1999", "tools/list"))["error"];
    let supported = [LATEST, "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
    assert_eq!(
        (&error["code"], &error["data"]),
        (&json!(-32022), &json!({"requested": "1999", "supported": supported}))
    );
}

#[test]
fn the_latest_header_means_strictly_that_revision() {
    let list = [STRICT, "Mcp-Method: tools/list"];
    assert_eq!(outcome(&list, latest(request("tools/list", json!({})))), (200, None));
    assert_eq!(outcome(&list, stating(LATEST, "tools/list")), (400, Some(-32602)));
    assert_eq!(
        outcome(&list, request("tools/list", json!({"_meta": {CAPABILITIES_KEY: {}}}))),
        (400, Some(-32602))
    );
    assert_eq!(outcome(&[STRICT], latest(request("tools/list", json!({})))), (400, Some(-32020)));
    assert_eq!(
        outcome(&[STRICT, "Mcp-Method: tools/call"], latest(call("echo", json!({})))),
        (400, Some(-32020))
    );
    for gone in ["initialize", "ping", "logging/setLevel", "prompts/list"] {
        let headers = [STRICT, &format!("Mcp-Method: {gone}")];
        assert_eq!(
            outcome(&headers, latest(request(gone, json!({})))),
            (404, Some(-32601)),
            "{gone}"
        );
    }
}

#[test]
fn the_latest_version_in_the_body_alone_holds_nothing_missing_against_it() {
    assert_eq!(outcome(&[], stating(LATEST, "tools/list")), (200, None));
    assert_eq!(outcome(&[], stating(LATEST, "ping")), (404, Some(-32601)));
}

#[test]
fn initialize_answers_with_the_clients_version_if_it_can() {
    let server = echo().build().unwrap();
    for (asked, answered) in [
        ("2024-11-05", "2024-11-05"),
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        (LATEST, "2025-11-25"),
        ("1999", "2025-11-25"),
    ] {
        let result =
            &dispatch(&server, request("initialize", json!({"protocolVersion": asked})))["result"];
        assert_eq!(
            (&result["protocolVersion"], &result["serverInfo"]["name"]),
            (&json!(answered), &json!("test"))
        );
    }
}

#[test]
fn older_clients_get_bare_empty_results_and_empty_lists() {
    let server = builder().build().unwrap();
    for method in ["ping", "logging/setLevel"] {
        assert_eq!(
            dispatch(&server, request(method, json!({"level": "debug"})))["result"],
            json!({})
        );
    }
    for member in ["tools", "resources", "prompts"] {
        assert_eq!(
            dispatch(&server, request(&format!("{member}/list"), json!({})))["result"][member],
            json!([])
        );
    }
}

#[test]
fn discovery_follows_what_is_registered_and_set() {
    let discover = |builder: ServerBuilder| {
        dispatch(&builder.build().unwrap(), stating(LATEST, "server/discover"))["result"].take()
    };
    assert_eq!(
        discover(echo())["capabilities"],
        json!({"logging": {}, "tools": {"listChanged": true}})
    );

    let others = builder()
        .register(Resource::new("r://a", "a", |(), _| Ok("")))
        .register(Prompt::new("p", "", |(), _| Ok("")));
    let described = others
        .name("named")
        .version("2")
        .title("Title")
        .icon(Icon::new("https://example.com/i.png").dark_theme());
    let identity = json!({"name": "named", "version": "2", "title": "Title", "icons": [{"src": "https://example.com/i.png", "theme": "dark"}]});
    assert_eq!(
        discover(
            described
                .instructions("Read first.")
                .list_cache(std::time::Duration::from_secs(1), CacheScope::Public)
        ),
        json!({
            "supportedVersions": litemcp::protocol::SUPPORTED_VERSIONS,
            "capabilities": {
                "logging": {}, "completions": {},
                "resources": {"listChanged": true, "subscribe": true}, "prompts": {"listChanged": true},
            },
            "instructions": "Read first.",
            "ttlMs": 1000, "cacheScope": "public", "resultType": "complete",
            "_meta": {"io.modelcontextprotocol/serverInfo": identity},
        }),
    );
}

#[test]
fn every_result_has_its_type_and_the_identity_and_lists_and_reads_have_cache_hints() {
    let all = echo().register(Resource::new("r://a", "a", |(), _| Ok(""))).register(Prompt::new(
        "echo",
        "",
        |(), _| Ok(""),
    ));
    let server = all.build().unwrap();
    for method in [
        "tools/list",
        "tools/call",
        "resources/list",
        "resources/templates/list",
        "resources/read",
        "prompts/list",
        "prompts/get",
    ] {
        let result = &dispatch(
            &server,
            latest(request(method, json!({"name": "echo", "uri": "r://a"}))),
        )["result"];
        assert_eq!(result["resultType"], "complete");
        assert_eq!(
            result["_meta"],
            json!({"io.modelcontextprotocol/serverInfo": {"name": "test", "version": "1.0.0"}})
        );
        let is_cacheable = method.ends_with("list") || method.ends_with("read");
        assert_eq!(
            result["ttlMs"] == 0 && result["cacheScope"] == "private",
            is_cacheable,
            "{method}"
        );
    }
}
