//! Parameters can be `mut` or taken apart.

use litemcp::prelude::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Pair {
    a: u8,
    b: u8,
}

/// Adds.
#[tool]
fn add(Pair { a, b }: Pair, _: &CallContext) -> u8 {
    a + b
}

/// Sorts.
#[tool]
fn sort(mut numbers: Vec<u8>) -> Vec<u8> {
    numbers.sort_unstable();
    numbers
}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    assert_eq!(client.call::<u8>("add", json!({"a": 1, "b": 2})).unwrap(), 3);
    assert_eq!(client.call::<Vec<u8>>("sort", json!({"numbers": [2, 1]})).unwrap(), [1, 2]);
}
