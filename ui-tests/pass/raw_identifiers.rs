//! The `r#` is no part of a name.

use litemcp::prelude::*;

/// Returns its argument.
#[tool]
fn r#match(r#type: u8) -> u8 {
    r#type
}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    assert_eq!(client.call::<u8>("match", json!({"type": 1})).unwrap(), 1);
}
