//! Attributes before and after ours keep their meaning.

use litemcp::prelude::*;

/// Is left out.
#[tool]
#[cfg(any())]
fn choice() -> Missing {}

#[cfg(not(any()))]
#[inline]
#[must_use]
#[tool]
#[doc = concat!("Is ", "kept.")]
#[deprecated = "only the server calls it"]
pub(crate) const fn choice(#[expect(unused_variables)] ignored: Option<u8>) -> u8 {
    1
}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    assert_eq!(client.call::<u8>("choice", ()).unwrap(), 1);
    assert_eq!(client.tools().unwrap()[0]["description"], "Is kept.");
}
