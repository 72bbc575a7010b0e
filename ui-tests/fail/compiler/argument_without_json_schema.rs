use litemcp::prelude::*;

#[derive(serde::Deserialize)]
struct Search {
    query: String,
}

/// Does something.
#[tool]
fn search(_limit: u8, _args: Option<Search>) {}

fn main() {}
