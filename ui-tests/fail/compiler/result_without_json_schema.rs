use litemcp::prelude::*;

#[derive(serde::Serialize)]
struct Hits {
    query: String,
}

/// Does something.
#[tool]
fn search() -> Hits {
    todo!()
}

fn main() {}
