use litemcp::prelude::*;

/// Does something.
#[tool]
async fn fetch() {}

fn main() {}
