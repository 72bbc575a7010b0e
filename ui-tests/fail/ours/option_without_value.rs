use litemcp::prelude::*;

/// Does something.
#[tool(title)]
fn list() {}

fn main() {}
