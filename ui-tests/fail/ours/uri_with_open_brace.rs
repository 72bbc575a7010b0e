use litemcp::prelude::*;

#[resource(uri = "notes://{_id")]
fn note(_id: u64) -> String {
    String::new()
}

fn main() {}
