use litemcp::prelude::*;

trait Clock {}

/// Does something.
#[tool]
fn hour(_clock: &dyn Clock) {}

fn main() {}
