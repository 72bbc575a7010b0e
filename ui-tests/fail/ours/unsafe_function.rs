use litemcp::prelude::*;

/// Does something.
#[tool]
unsafe fn poke() {}

fn main() {}
