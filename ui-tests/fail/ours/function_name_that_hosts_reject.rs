use litemcp::prelude::*;

/// Does something.
#[tool]
fn créer() {}

fn main() {}
