use litemcp::prelude::*;

#[prompt]
fn greet(#[arg(header = "Name")] name: String) -> String {
    name
}

fn main() {}
