use litemcp::prelude::*;

#[resource(uri = "notes://all", cache_scope = "shared")]
fn all() -> String {
    String::new()
}

fn main() {}
