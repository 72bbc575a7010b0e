use litemcp::prelude::*;

/// Does something.
#[tool]
fn search(_query: String, _ctx: CallContext) {}

fn main() {}
