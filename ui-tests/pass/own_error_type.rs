//! An error converts through the user's own `From`.

use litemcp::prelude::*;

struct OutOfStock;

impl From<OutOfStock> for ToolError {
    fn from(OutOfStock: OutOfStock) -> Self {
        Self::conflict("out of stock")
    }
}

/// Fails.
#[tool]
fn buy() -> Result<(), OutOfStock> {
    Err(OutOfStock)
}

fn main() {
    let client = litemcp::testing::Client::new(ServerBuilder::auto().build().unwrap());
    assert_eq!(client.call::<()>("buy", ()).unwrap_err().code(), ErrorCode::Conflict);
}
