use litemcp::prelude::*;

/// Does something.
#[tool]
fn show<T: ToString>(_value: T) {}

fn main() {}
