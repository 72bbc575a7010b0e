use litemcp::prelude::*;

/// Does something.
#[tool(scopes = "notes:read")]
fn list() {}

fn main() {}
