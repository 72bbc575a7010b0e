//! Files and child processes that stay within bounds, for a [`litemcp`] server.
//!
//! A [`Workspace`] keeps paths in its folders, and [`run`] ends a command with its call. The page `local` of
//! `litemcp::guide` has a whole server.

#![deny(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod run;
mod workspace;

pub use cap_std;

pub use crate::run::{Finished, output, output_async, run, run_async};
pub use crate::workspace::Workspace;

type Result<T> = std::result::Result<T, litemcp::ToolError>;
