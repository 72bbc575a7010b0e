//! The `Mcp-*` headers must say what the body says.

use litemcp::prelude::*;

use crate::support::{Running, builder, call, client, latest, published};

/// Is routed by its arguments.
#[tool]
fn routed(
    #[arg(header = "Region")] region: Option<String>,
    #[arg(header = "Shard")] shard: Option<u8>,
) -> String {
    format!("{region:?} {shard:?}")
}

fn is_served(headers: &[&str], message: &Value) -> bool {
    let response = Running::new(builder().include(module_path!())).post(headers, message);
    assert!(
        response.status == 200
            || (response.status == 400 && response.json()["error"]["code"] == -32020)
    );
    response.status == 200
}

#[test]
fn a_header_that_is_present_is_checked_in_every_revision() {
    let message = call("routed", json!({"region": "Zoë", "shard": 7.0}));
    for agreeing in [
        "Mcp-Method: tools/call",
        "mcp-name:  routed ",
        "Mcp-Name: =?base64?cm91dGVk?=",
        "Mcp-Param-Region: =?base64?Wm/Dqw==?=",
        "Mcp-Param-Shard: 7",
    ] {
        assert!(is_served(&[agreeing], &message), "{agreeing}");
    }
    for differing in [
        "Mcp-Method: Tools/Call",
        "Mcp-Name: other",
        "Mcp-Name: =?base64?cm91dGVk=?=",
        "Mcp-Param-Region: Zoë",
        "Mcp-Param-Shard: 8",
    ] {
        assert!(!is_served(&[differing], &message), "{differing}");
    }
    assert!(!is_served(&["Mcp-Name: routed", "Mcp-Name: other"], &message));
    assert!(!is_served(&["Mcp-Param-Region: eu"], &call("routed", json!({}))));
}

#[test]
fn the_latest_revision_demands_the_header_of_an_argument_that_is_given() {
    let standard =
        ["MCP-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: routed"];
    assert!(is_served(&standard, &latest(call("routed", json!({})))));
    let message = latest(call("routed", json!({"region": "eu"})));
    assert!(!is_served(&standard, &message));
    assert!(is_served(&[&standard[..], &["Mcp-Param-Region: eu"]].concat(), &message));
}

#[test]
fn the_annotation_is_published_on_a_plain_type() {
    let tool = published(&client(builder().include(module_path!())), "routed");
    assert_eq!(
        tool["inputSchema"]["properties"]["region"],
        json!({"type": "string", "x-mcp-header": "Region"})
    );
}
