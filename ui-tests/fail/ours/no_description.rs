use litemcp::prelude::*;

#[tool]
fn list() {}

fn main() {}
