//! One untyped tool on stdio, and no feature.

use litemcp::prelude::*;

fn main() -> std::io::Result<()> {
    litemcp_stdio::serve(ServerBuilder::new("bare", "1.0.0").tool(
        "add",
        "Add two numbers.",
        |args| {
            let (a, b) =
                args["a"].as_i64().zip(args["b"].as_i64()).ok_or("two integers are needed")?;
            Ok(serde_json::json!({"sum": a.wrapping_add(b)}))
        },
    ))
}
