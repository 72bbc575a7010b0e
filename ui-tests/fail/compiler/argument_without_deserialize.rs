use litemcp::prelude::*;

#[derive(schemars::JsonSchema)]
struct Search {
    query: String,
}

/// Does something.
#[tool]
fn search(_args: Search) {}

fn main() {}
