use litemcp::prelude::*;

/// Does something.
#[tool(priority = 1)]
fn list() {}

fn main() {}
