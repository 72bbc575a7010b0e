use litemcp::prelude::*;

#[resource(uri = "notes://{folder}/{note_id}")]
fn note(folder: String, id: u64) -> String {
    format!("{folder} {id}")
}

fn main() {}
