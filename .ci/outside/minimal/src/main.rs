//! A server with no feature.

use litemcp::prelude::*;

fn main() -> std::io::Result<()> {
    let server = ServerBuilder::new("minimal", "1.0.0")
        .tool("add", "Adds two numbers", |args| {
            let (a, b) = (args["a"].as_f64().ok_or("`a` is missing")?, args["b"].as_f64().ok_or("`b` is missing")?);
            Ok(serde_json::json!(a + b))
        })
        .bind("127.0.0.1:0")?;
    println!("{}", server.url());
    server.serve()
}
