use litemcp::prelude::*;

#[resource]
fn all() -> String {
    String::new()
}

fn main() {}
