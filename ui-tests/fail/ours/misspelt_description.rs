use litemcp::prelude::*;

#[tool(descripton = "Lists the notes.")]
fn list() {}

fn main() {}
