//! The published crate that is also called litemcp, with schemas derived from the types.

#[path = "../workload.rs"]
mod workload;

use litemcp::prelude::*;
use litemcp::schemars::from_schemars;
use serde_json::json;
use workload::{Order, Quote, Sum, Terms, add, quote};

fn main() -> std::io::Result<()> {
    let mut builder = ServerBuilder::new("race", "1.0.0")
        .max_response_bytes(64 << 20)
        .tool_parse("quote", "Price an order.", from_schemars::<Order>(), |order| {
            Ok(json!(quote(order)))
        })
        .output_schema("quote", from_schemars::<Quote>());
    for name in workload::copies().chain(["add".to_owned()]) {
        builder = builder
            .tool_parse(&name, "Add two numbers.", from_schemars::<Terms>(), |terms| {
                Ok(json!(add(terms)))
            })
            .output_schema(&name, from_schemars::<Sum>());
    }
    builder.bind(&workload::address())?.serve()
}
