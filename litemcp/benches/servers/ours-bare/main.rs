//! One tool and no feature. The same source is built on this litemcp and on its namesake.

use litemcp::prelude::*;

fn main() -> std::io::Result<()> {
    let address = std::env::args().nth(1).expect("an address");
    ServerBuilder::new("bare", "1.0.0")
        .tool("add", "Add two numbers.", |args| {
            let (a, b) =
                args["a"].as_i64().zip(args["b"].as_i64()).ok_or("two integers are needed")?;
            Ok(serde_json::json!({"sum": a.wrapping_add(b)}))
        })
        .bind(address.as_str())?
        .serve()
}
