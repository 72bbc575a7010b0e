//! The server is named after the package that has the functions.

use litemcp::prelude::*;

use ui_tests as _;

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    let discovered = client.request("server/discover", json!({})).unwrap();
    assert_eq!(discovered["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "ui-tests");

    let info = &discovered["_meta"]["io.modelcontextprotocol/serverInfo"];
    assert!(
        info["description"]
            .as_str()
            .is_some_and(|text| include_str!("../Cargo.toml").contains(text))
    );
    assert_eq!(client.tools().unwrap()[0]["name"], "from_a_dependency");
}
