//! Options can be constants.

use litemcp::prelude::*;

const TITLE: &str = "Wait";
const SECOND: u64 = 1000;

#[tool(title = TITLE, description = concat!("Waits", "."), timeout_ms = 60 * SECOND, meta = {"limit": [SECOND]},)]
fn wait() {}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    let tool = &client.tools().unwrap()[0];
    assert_eq!((&tool["title"], &tool["_meta"]), (&json!("Wait"), &json!({"limit": [1000]})));
}
