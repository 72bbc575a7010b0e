//! rmcp on stdio, with 100 tools and two files.

#[path = "../files.rs"]
mod files;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{CallToolResult, ContentBlock};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

struct Race(ToolRouter<Self>);

include!(concat!(env!("OUT_DIR"), "/hundred.rs"));

#[tool_router]
impl Race {
    /// Take a picture.
    #[tool]
    fn picture() -> CallToolResult {
        let data = BASE64_STANDARD.encode(&*files::PICTURE);
        CallToolResult::success(vec![ContentBlock::image(data, "image/png")])
    }

    /// Read a source file.
    #[tool]
    fn source() -> String {
        files::SOURCE.clone()
    }
}

#[tool_handler(router = self.0)]
impl ServerHandler for Race {}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let race = Race(Race::tool_router() + Race::hundred());
        race.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    })
}
