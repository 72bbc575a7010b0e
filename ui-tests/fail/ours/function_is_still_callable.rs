use litemcp::prelude::*;

#[tool]
fn double(n: u8) -> u8 {
    n * 2
}

fn main() {
    assert_eq!(double(2), 4);
}
