use litemcp::prelude::*;

/// Does something.
#[tool]
fn list(#[cfg(all())] _limit: u8) {}

fn main() {}
