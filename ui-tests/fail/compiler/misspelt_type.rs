use litemcp::prelude::*;

/// Does something.
#[tool]
fn search(_query: Strnig) -> Strng {
    todo!()
}

fn main() {}
