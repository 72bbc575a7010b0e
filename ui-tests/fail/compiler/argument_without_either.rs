use litemcp::prelude::*;

#[derive(Debug)]
struct Search {
    query: String,
}

/// Does something.
#[tool]
fn search(_args: Search) {}

fn main() {}
