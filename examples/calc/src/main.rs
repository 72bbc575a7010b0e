//! A calculator: `cargo run -p calc [address]`.

use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

/// Add two numbers.
#[tool(read_only)]
fn add(a: f64, b: f64) -> f64 {
    a + b
}

#[derive(Serialize, JsonSchema)]
struct Division {
    quotient: u64,
    remainder: u64,
}

/// Divide one whole number by another.
#[tool(read_only)]
fn divide(dividend: u64, divisor: u64) -> Result<Division, ToolError> {
    if divisor == 0 {
        return Err(
            ToolError::invalid_input("cannot divide by zero").with_issue("/divisor", "is 0")
        );
    }
    Ok(Division { quotient: dividend / divisor, remainder: dividend % divisor })
}

/// The first ten multiples of a number.
#[resource(uri = "calc://multiples/{n}")]
fn multiples(n: u32) -> Vec<u64> {
    (1..=10).map(|factor| factor * u64::from(n)).collect()
}

/// Ask for practice questions.
#[prompt]
fn quiz(topic: String, questions: Option<u8>) -> String {
    format!("Ask me {} questions on {topic}, one at a time.", questions.unwrap_or(5))
}

fn main() -> std::io::Result<()> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:8080".to_owned());
    let server = ServerBuilder::auto().bind(address)?;
    println!("{}", server.url());
    server.serve()
}
