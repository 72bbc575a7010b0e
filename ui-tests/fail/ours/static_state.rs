use litemcp::prelude::*;

/// Does something.
#[tool]
fn count(_count: &'static u32) {}

fn main() {}
