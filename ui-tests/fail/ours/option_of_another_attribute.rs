use litemcp::prelude::*;

/// Does something.
#[tool(mime_type = "text/plain")]
fn list() {}

fn main() {}
