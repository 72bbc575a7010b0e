use litemcp::prelude::*;

/// Does something.
#[tool]
fn list(#[arg(short)] _limit: u8) {}

fn main() {}
