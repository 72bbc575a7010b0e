//! Messages that precede the result.

use std::thread::sleep;
use std::time::Duration;

use litemcp::prelude::*;

/// Logs three times.
#[tool]
fn test_tool_with_logging(ctx: &CallContext) -> &'static str {
    for line in ["Tool execution started", "Tool processing data", "Tool execution completed"] {
        ctx.log(LogLevel::Info, line);
        sleep(Duration::from_millis(50));
    }
    "Logged three messages."
}

/// Logs once.
#[tool]
fn test_logging_tool(ctx: &CallContext) -> &'static str {
    ctx.log(LogLevel::Info, "Only a client that asks for logs sees this.");
    "Logged one message."
}

/// Reports its progress three times.
#[tool]
fn test_tool_with_progress(pause_ms: Option<u16>, ctx: &CallContext) -> &'static str {
    for done in [0, 50, 100] {
        ctx.progress(done, Some(100), "");
        sleep(Duration::from_millis(pause_ms.unwrap_or(50).into()));
    }
    "Finished."
}
