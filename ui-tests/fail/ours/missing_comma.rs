use litemcp::prelude::*;

/// Does something.
#[tool(read_only idempotent)]
fn list() {}

fn main() {}
