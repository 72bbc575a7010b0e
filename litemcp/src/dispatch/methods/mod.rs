//! The methods of MCP. Each one either writes its whole reply, or fails and writes nothing.

pub(crate) mod discover;
mod extension;
pub(crate) mod list;
pub(crate) mod listen;
mod route;

pub(crate) use extension::{Methods, Topic};
pub(crate) use route::{empty_result, route};
