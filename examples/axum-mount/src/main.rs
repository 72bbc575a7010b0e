//! MCP beside the ordinary routes of an axum application: `cargo run -p axum-mount [address]`.

use std::error::Error;

use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Product {
    name: String,
    cents: u32,
}

/// The ordinary route, `GET /products/{id}`.
async fn product(Path(id): Path<u32>) -> Result<Json<Product>, StatusCode> {
    let (name, cents) = match id {
        1 => ("teapot", 2400),
        2 => ("cup", 600),
        _ => return Err(StatusCode::NOT_FOUND),
    };
    Ok(Json(Product { name: name.to_owned(), cents }))
}

struct Shop {
    client: reqwest::Client,
    url: String,
}

/// Look up a product in the shop.
#[tool(read_only, timeout_ms = 5_000)]
async fn find_product(id: u32, shop: &Shop) -> Result<Product, ToolError> {
    let request = shop.client.get(format!("{}/products/{id}", shop.url));
    let response = request.send().await.or_upstream("the shop cannot be reached")?;
    if !response.status().is_success() {
        let message = format!("the shop has refused the product {id}");
        return Err(ToolError::from_http_status(response.status().as_u16(), None, message));
    }
    response.json().await.or_upstream("the shop gave no product")
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:8080".to_owned());
    let listener = tokio::net::TcpListener::bind(address).await?;
    let url = format!("http://{}", listener.local_addr()?);

    let shop = Shop { client: reqwest::Client::builder().no_proxy().build()?, url: url.clone() };
    let mcp = ServerBuilder::auto().state(shop).into_service()?;
    let app =
        Router::new().route("/products/{id}", get(product)).route_service("/mcp", mcp.clone());

    println!("{url}/mcp");
    let interrupted = {
        let mcp = mcp.clone();
        async move {
            let _ = tokio::signal::ctrl_c().await;
            mcp.shutdown();
        }
    };
    axum::serve(listener, app).with_graceful_shutdown(interrupted).await?;
    mcp.finish().await;
    Ok(())
}
