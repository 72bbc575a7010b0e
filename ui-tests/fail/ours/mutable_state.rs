use litemcp::prelude::*;

/// Does something.
#[tool]
fn reset(_count: &mut u32) {}

fn main() {}
