use litemcp::prelude::*;

struct DatabaseError;

/// Does something.
#[tool]
fn search() -> Result<String, DatabaseError> {
    todo!()
}

fn main() {}
