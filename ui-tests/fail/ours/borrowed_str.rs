use litemcp::prelude::*;

/// Does something.
#[tool]
fn greet(_name: &str) {}

fn main() {}
