use litemcp::prelude::*;

#[resource(uri = "notes://{id}")]
fn note(id: u64, version: u32) -> String {
    format!("{id} {version}")
}

fn main() {}
