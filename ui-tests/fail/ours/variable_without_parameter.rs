use litemcp::prelude::*;

#[resource(uri = "notes://{id}")]
fn note() -> String {
    String::new()
}

fn main() {}
