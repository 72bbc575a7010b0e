use litemcp::prelude::*;

/// Does something.
#[tool]
fn shift((_x, _y): (u8, u8), _by: u8) {}

fn main() {}
