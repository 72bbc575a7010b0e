//! Any message gets one well-formed reply or none, and is never the server's fault.

#![no_main]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Node {
    Leaf { n: i64, ratio: Option<f32> },
    Branch { children: Vec<Node>, labels: BTreeMap<u8, char> },
}

/// Returns its arguments.
#[tool]
fn echo(
    node: Option<Node>,
    pair: Option<(u8, bool)>,
    any: Option<Value>,
) -> (Option<Node>, Option<(u8, bool)>, bool) {
    (node, pair, any.is_some())
}

#[derive(Deserialize, JsonSchema)]
struct Form {
    n: u8,
}

#[prompt]
fn ask(flag: bool, ctx: &CallContext) -> Result<String, ToolError> {
    Ok(format!("{flag} {:?}", ctx.elicit::<Form>("form", "?")?.accepted().map(|form| form.n)))
}

#[resource(uri = "r://{id}/{+path}{?line}")]
fn file(id: u16, path: String, line: Option<u8>) -> String {
    format!("{id} {path} {line:?}")
}

static SERVERS: LazyLock<[ServerCore; 2]> = LazyLock::new(|| {
    [ServerBuilder::auto(), ServerBuilder::auto().lenient()]
        .map(|builder| builder.page_size(1).build().unwrap())
});

libfuzzer_sys::fuzz_target!(|message: &[u8]| {
    for reply in SERVERS.iter().filter_map(|server| server.dispatch(message)) {
        let mut parser = serde_json::Deserializer::from_slice(&reply);
        parser.disable_recursion_limit();
        let reply = Value::deserialize(&mut parser).unwrap();
        assert!(
            reply["jsonrpc"] == "2.0" && reply["result"].is_object() != reply["error"].is_object(),
            "{reply}"
        );
        assert_ne!(reply["result"]["structuredContent"]["error"]["code"], "internal", "{reply}");
        assert_ne!(reply["error"]["data"]["error"]["code"], "internal", "{reply}");
    }
});
