use litemcp::prelude::*;

#[derive(schemars::JsonSchema)]
struct Hits {
    query: String,
}

/// Does something.
#[tool]
fn search() -> Result<Hits, ToolError> {
    todo!()
}

fn main() {}
