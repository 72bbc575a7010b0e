use litemcp::prelude::*;

/// Does something.
#[tool(timeout_ms = "30s")]
fn list() {}

fn main() {}
