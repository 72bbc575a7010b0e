use litemcp::prelude::*;

/// Does something.
#[tool]
fn answer() -> impl serde::Serialize {
    42
}

fn main() {}
