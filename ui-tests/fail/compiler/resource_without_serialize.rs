use litemcp::prelude::*;

struct Notes;

#[resource(uri = "notes://all")]
fn all() -> Notes {
    Notes
}

fn main() {}
