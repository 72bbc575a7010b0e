//! A catalogue that changes while it is served.

use litemcp::prelude::*;

/// Adds a tool, or removes it again.
#[tool]
fn test_trigger_tool_change(catalog: &Catalog) -> Result<&'static str, ToolError> {
    if catalog.remove_tool("passing_tool") {
        return Ok("removed");
    }
    let tool = Tool::new("passing_tool", "Comes and goes.", |(), _| Ok("here"));
    catalog.add(tool).or_internal("the tool could not be added").map(|()| "added")
}

/// Adds a prompt, or removes it again.
#[tool]
fn test_trigger_prompt_change(catalog: &Catalog) -> Result<&'static str, ToolError> {
    if catalog.remove_prompt("passing_prompt") {
        return Ok("removed");
    }
    let prompt = Prompt::new("passing_prompt", "Comes and goes.", |(), _| Ok("Say hello."));
    catalog.add(prompt).or_internal("the prompt could not be added").map(|()| "added")
}
