use litemcp::prelude::*;

/// Does something.
#[tool(title = "List", title = "All")]
fn list() {}

fn main() {}
