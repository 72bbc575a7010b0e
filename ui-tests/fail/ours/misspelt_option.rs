use litemcp::prelude::*;

/// Does something.
#[tool(readonly)]
fn list() {}

fn main() {}
