use litemcp::prelude::*;

/// Is no function.
#[tool]
struct Search;

fn main() {}
