use litemcp::prelude::*;

#[tool(titel = "Greet", read_only, read_only)]
fn greet(_name: &str) {}

fn main() {}
