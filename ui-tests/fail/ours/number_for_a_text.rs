use litemcp::prelude::*;

/// Does something.
#[tool(title = 3)]
fn list() {}

fn main() {}
