use litemcp::prelude::*;

#[prompt]
fn answer() -> u32 {
    42
}

fn main() {}
