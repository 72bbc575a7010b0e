//! The program of the README.

use litemcp::prelude::*;

/// Add two numbers.
#[tool(read_only)]
fn add(a: f64, b: f64) -> f64 {
    a + b
}

fn main() -> std::process::ExitCode {
    litemcp_cli::run(ServerBuilder::auto())
}
