use litemcp::prelude::*;

#[resource("notes://all")]
fn all() -> String {
    String::new()
}

fn main() {}
