//! Errors: [`ToolError`] for a call that fails, [`BuildError`] for a server that cannot start.

mod build;
mod code;
mod convert;
mod tool;

pub use build::BuildError;
pub use code::ErrorCode;
pub use convert::ResultExt;
pub use tool::{Issue, ToolError};
