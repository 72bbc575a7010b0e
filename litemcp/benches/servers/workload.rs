//! The tools that every server in the race has. Each is run as `server ADDRESS TOOLS [timeout]`.
//!
//! It is included by path, so that it counts as no crate.

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[cfg_attr(not(feature = "zod"), derive(schemars::JsonSchema))]
pub struct Terms {
    pub a: i64,
    pub b: i64,
}

#[derive(Serialize)]
#[cfg_attr(not(feature = "zod"), derive(schemars::JsonSchema))]
pub struct Sum {
    sum: i64,
}

#[derive(Deserialize)]
#[cfg_attr(not(feature = "zod"), derive(schemars::JsonSchema))]
pub struct Order {
    #[cfg_attr(not(feature = "zod"), schemars(length(min = 1, max = 64)))]
    pub customer: String,
    pub lines: Vec<Line>,
}

#[derive(Deserialize)]
#[cfg_attr(not(feature = "zod"), derive(schemars::JsonSchema))]
pub struct Line {
    #[cfg_attr(not(feature = "zod"), schemars(length(min = 1, max = 32)))]
    sku: String,
    #[cfg_attr(not(feature = "zod"), schemars(range(min = 1, max = 1000)))]
    quantity: u32,
    unit_cents: u64,
    #[expect(dead_code, reason = "it is there to be read and checked")]
    note: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(not(feature = "zod"), derive(schemars::JsonSchema))]
pub struct Quote {
    customer: String,
    lines: Vec<Priced>,
    total_cents: u64,
}

#[derive(Serialize)]
#[cfg_attr(not(feature = "zod"), derive(schemars::JsonSchema))]
pub struct Priced {
    sku: String,
    cents: u64,
}

pub fn add(Terms { a, b }: Terms) -> Sum {
    Sum { sum: a.wrapping_add(b) }
}

pub fn quote(Order { customer, lines }: Order) -> Quote {
    let price = |line: Line| Priced {
        cents: line.unit_cents.wrapping_mul(line.quantity.into()),
        sku: line.sku,
    };
    let lines: Vec<_> = lines.into_iter().map(price).collect();
    Quote {
        customer,
        total_cents: lines.iter().map(|line| line.cents).fold(0, u64::wrapping_add),
        lines,
    }
}

pub fn address() -> String {
    std::env::args().nth(1).expect("an address")
}

/// The names of the copies of `add` that bring the tools to their number.
pub fn copies() -> impl Iterator<Item = String> {
    let tools =
        std::env::args().nth(2).map_or(2, |count| count.parse().expect("a number of tools"));
    (2..tools).map(|index: u32| format!("add_{index}"))
}
