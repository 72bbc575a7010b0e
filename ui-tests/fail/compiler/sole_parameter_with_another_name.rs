use litemcp::prelude::*;

#[resource(uri = "notes://{key}")]
fn note(id: u64) -> String {
    id.to_string()
}

fn main() {}
