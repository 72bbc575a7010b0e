//! The attribute adds no name to the module.

use litemcp::prelude::*;

mod search {
    pub const FOUND: u8 = 1;
}

/// Searches.
#[tool]
fn search() -> u8 {
    search::FOUND
}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    assert_eq!(client.call::<u8>("search", ()).unwrap(), 1);
}
