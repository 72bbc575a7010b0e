//! `cfg_attr` on methods and parameters.

#![expect(clippy::unused_self)]

use litemcp::prelude::*;
use litemcp::testing::Client;

struct Desk;

#[litemcp::handlers]
impl Desk {
    /// Opens.
    #[cfg_attr(true, inline, cfg_attr(not(false), tool(read_only)))]
    fn open(
        &self,
        #[cfg_attr(true, serde(rename = "type"), doc = "Which one.")] kind: String,
        #[cfg_attr(false, serde(rename = "never"))]
        #[cfg_attr(true, serde(default), allow(unused_variables))]
        count: u8,
    ) -> String {
        kind
    }

    /// Is no tool here.
    #[cfg_attr(false, tool)]
    fn close(&self, #[cfg_attr(false, serde(default))] _force: bool) {}
}

/// Counts.
#[cfg_attr(true, tool)]
fn count(#[cfg_attr(true, arg(header = "To"))] to: u8) -> u8 {
    to
}

fn main() {
    Desk.close(true);
    let client = Client::new(ServerBuilder::auto().state(Desk).build().unwrap());
    let tools = client.tools().unwrap();
    assert_eq!(tools.iter().map(|tool| &tool["name"]).collect::<Vec<_>>(), ["count", "open"]);
    assert_eq!(tools[0]["inputSchema"]["properties"]["to"]["x-mcp-header"], "To");
    assert_eq!(tools[1]["inputSchema"]["properties"]["type"]["description"], "Which one.");
    assert_eq!(client.call::<String>("open", json!({"type": "a"})).unwrap(), "a");
}
