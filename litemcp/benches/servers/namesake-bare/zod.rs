//! The namesake with no feature, and the same schemas written by hand in its `zod`.

#[path = "../workload.rs"]
mod workload;

use litemcp::prelude::*;
use litemcp::zod::{array, integer, nullable, object, string};
use serde_json::json;
use workload::{add, quote};

fn main() -> std::io::Result<()> {
    let line = object()
        .field("sku", string().min(1).max(32))
        .field("quantity", integer().min(1).max(1000))
        .field("unit_cents", integer().min(0))
        .opt("note", nullable(string()));
    let order = object().field("customer", string().min(1).max(64)).field("lines", array(line));
    let lines = array(object().field("sku", string()).field("cents", integer().min(0)));
    let priced = object()
        .field("customer", string())
        .field("lines", lines)
        .field("total_cents", integer().min(0));
    let mut builder = ServerBuilder::new("race", "1.0.0")
        .max_response_bytes(64 << 20)
        .tool_parse("quote", "Price an order.", order, |order| Ok(json!(quote(order))))
        .output_schema("quote", priced);
    for name in workload::copies().chain(["add".to_owned()]) {
        let terms = object().field("a", integer()).field("b", integer());
        builder = builder
            .tool_parse(&name, "Add two numbers.", terms, |terms| Ok(json!(add(terms))))
            .output_schema(&name, object().field("sum", integer()));
    }
    builder.bind(&workload::address())?.serve()
}
