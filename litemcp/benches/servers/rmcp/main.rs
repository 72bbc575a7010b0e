//! rmcp in axum: stateless, with JSON replies, and one thread for the one core that it gets.

#[path = "../workload.rs"]
mod workload;

use std::sync::Arc;

use axum::serve::ListenerExt;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use workload::{Order, Quote, Sum, Terms};

/// One is made for each request, so the router is shared.
#[derive(Clone)]
struct Race(Arc<ToolRouter<Self>>);

#[tool_router]
impl Race {
    /// Add two numbers.
    #[tool]
    fn add(Parameters(terms): Parameters<Terms>) -> Json<Sum> {
        Json(workload::add(terms))
    }

    /// Price an order.
    #[tool]
    fn quote(Parameters(order): Parameters<Order>) -> Json<Quote> {
        Json(workload::quote(order))
    }
}

#[tool_handler(router = self.0)]
impl ServerHandler for Race {}

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let mut router = Race::tool_router();
    for name in workload::copies() {
        let mut copy = Race::add_tool_attr();
        copy.name = name.into();
        router = router.with_route((copy, Race::add));
    }
    let race = Race(Arc::new(router));
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let service = StreamableHttpService::new(
        move || Ok(race.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let listener = tokio::net::TcpListener::bind(workload::address()).await?;
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).expect("no Nagle"));
    axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await
}
