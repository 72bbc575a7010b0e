use litemcp::prelude::*;

/// Does something.
#[tool(read_only = "yes")]
fn list() {}

fn main() {}
