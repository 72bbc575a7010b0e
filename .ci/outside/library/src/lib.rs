//! Has no dependency but litemcp, and that under another name.

/// Add two numbers.
#[mcp::tool(crate = mcp)]
fn add(a: f64, b: f64) -> f64 {
    a + b
}
