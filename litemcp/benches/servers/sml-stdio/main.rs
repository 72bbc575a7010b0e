//! The tool of `ours-stdio-bare`, on `sml_mcps`.

use serde_json::{Value, json};
use sml_mcps::{CallToolResult, Server, ServerConfig, StdioTransport, Tool, ToolEnv};

struct Add;

impl Tool<()> for Add {
    fn name(&self) -> &'static str {
        "add"
    }

    fn description(&self) -> &'static str {
        "Add two numbers."
    }

    fn schema(&self) -> Value {
        json!({"type": "object"})
    }

    fn execute(&self, args: Value, (): &mut (), _: &ToolEnv) -> sml_mcps::Result<CallToolResult> {
        Ok(match args["a"].as_i64().zip(args["b"].as_i64()) {
            Some((a, b)) => CallToolResult::text(json!({"sum": a.wrapping_add(b)}).to_string()),
            None => CallToolResult::error("two integers are needed"),
        })
    }
}

fn main() -> sml_mcps::Result<()> {
    let mut server = Server::new(ServerConfig::default());
    server.add_tool(Add)?;
    server.start(StdioTransport::new(), ())
}
