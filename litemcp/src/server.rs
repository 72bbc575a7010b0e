//! The builder, the dispatcher, and the definitions that they work on.

pub use crate::builder::{ServerBuilder, ToolResult};
pub use crate::context::{CallContext, Caller};
pub use crate::definition::{
    Completion, Definition, Prompt, PromptOutput, Resource, ResourceOutput, Tool, ToolOutput,
};
pub use crate::dispatch::{CallEvent, CallInfo, CallStatus, ServerCore};
pub use crate::registry::Catalog;
