use litemcp::prelude::*;

/// Does something.
#[tool(name = "notes.list")]
fn list() {}

fn main() {}
