use litemcp::prelude::*;

struct Counter(std::cell::RefCell<u32>);

/// Does something.
#[tool]
fn count(_counter: &Counter) {}

fn main() {}
