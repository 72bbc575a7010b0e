use litemcp::prelude::*;

/// Does something.
#[tool]
fn show(_value: impl ToString) {}

fn main() {}
