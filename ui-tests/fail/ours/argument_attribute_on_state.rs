use litemcp::prelude::*;

/// Does something.
#[tool]
fn count(#[arg] _count: &u32) {}

fn main() {}
