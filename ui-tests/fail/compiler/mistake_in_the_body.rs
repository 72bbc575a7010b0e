use litemcp::prelude::*;

/// Does something.
#[tool]
fn double(n: u8) -> u8 {
    n * factor
}

fn main() {}
