use litemcp::prelude::*;

/// Does something.
#[tool]
fn sum(_numbers: &[u32]) {}

fn main() {}
