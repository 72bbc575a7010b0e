//! flymcprust on its own HTTP server, with one thread for the one core that it gets.

#[path = "../workload.rs"]
mod workload;

use flymcprust::prelude::*;
use flymcprust::transport::http::{StreamableHttpService, serve};
use schemars::schema_for;
use workload::{Line, Order, Quote, Sum, Terms};

/// Add two numbers.
#[tool]
async fn add(a: i64, b: i64) -> Json<Sum> {
    Json(workload::add(Terms { a, b }))
}

/// Price an order.
#[tool]
async fn quote(
    #[schemars(length(min = 1, max = 64))] customer: String,
    lines: Vec<Line>,
) -> Json<Quote> {
    Json(workload::quote(Order { customer, lines }))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut builder = Server::builder("race", "1.0.0").tool::<add>().tool::<quote>();
    for name in workload::copies() {
        let listed = serde_json::json!({
            "name": name, "description": "Add two numbers.",
            "inputSchema": schema_for!(Terms), "outputSchema": schema_for!(Sum),
        });
        let only_listed = flymcprust::ToolDef::new(serde_json::from_value(listed)?, |_, _| {
            Err(ToolError::user("unused"))
        });
        builder = builder.tool_def(only_listed);
    }
    let socket = tokio::net::TcpSocket::new_v4()?;
    // Accepted connections inherit it.
    socket.set_nodelay(true)?;
    socket.bind(workload::address().parse()?)?;
    let service = StreamableHttpService::new(builder.build()?);
    Ok(serve(socket.listen(1024)?, service, "/mcp", std::future::pending()).await?)
}
