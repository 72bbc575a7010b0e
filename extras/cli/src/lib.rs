//! Gives a [`litemcp`] server a command line: serve it, call its tools, and register it with a host.
//!
//! ```no_run
//! use litemcp::prelude::*;
//!
//! /// Add two numbers.
//! #[tool(read_only)]
//! fn add(a: f64, b: f64) -> f64 {
//!     a + b
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     litemcp_cli::run(ServerBuilder::auto())
//! }
//! ```
//!
//! ```sh
//! cargo run -- call add a=2 b=3
//! cargo run -- install claude-code
//! ```
//!
//! A server with settings calls [`run_with`]. A program that has a command line of its own takes [`Command`] or
//! [`CommandWith`] as a subcommand.

#![deny(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod action;
mod arguments;
mod check;
mod client;
mod command;
mod exact;
mod failure;
mod install;
mod invocation;
mod invoke;
mod launch;
mod level;
mod list;
mod log;
mod manifest;
mod options;
mod order;
mod progress;
mod questions;
mod repository;
mod schema;
mod screen;
mod secret;
mod serve;
mod settings;
mod show;
mod signals;
mod typed;

use std::error::Error;
use std::process::ExitCode;

use clap::Args;
use litemcp::ServerBuilder;

pub use crate::command::{Command, CommandWith};
pub use crate::secret::Secret;

/// Does what the program's arguments say. With none it serves stdio, or shows the help at a terminal.
///
/// The exit status is 0, 1 for a failed call or check, and 2 for wrong usage.
pub fn run(builder: ServerBuilder) -> ExitCode {
    Command(CommandWith::of_program()).run(builder)
}

/// Like [`run`], for a server whose settings are the struct `S`. They come from flags before the command, or from variables.
///
/// `configure` runs only for a command that needs the server's state. The server's name is that of `builder`.
///
/// ```no_run
/// use litemcp::prelude::*;
///
/// #[derive(clap::Args)]
/// struct Settings {
///     /// A token from https://shop.example.com/tokens
///     #[arg(long, env = "SHOP_TOKEN")]
///     token: litemcp_cli::Secret,
/// }
///
/// fn main() -> std::process::ExitCode {
///     litemcp_cli::run_with(ServerBuilder::auto(), |builder, settings: Settings| {
///         Ok(builder.state(settings.token))
///     })
/// }
/// ```
pub fn run_with<S: Args>(
    builder: ServerBuilder,
    configure: impl FnOnce(ServerBuilder, S) -> Result<ServerBuilder, Box<dyn Error>>,
) -> ExitCode {
    CommandWith::of_program().run(builder, configure)
}

/// Like [`run_with`], with an `async` closure. Await it in `#[tokio::main]`, whose own thread it then blocks.
///
/// ```no_run
/// use litemcp::prelude::*;
///
/// #[derive(clap::Args)]
/// struct Settings {
///     /// Where the database is
///     #[arg(long)]
///     address: String,
/// }
///
/// #[tokio::main]
/// async fn main() -> std::process::ExitCode {
///     litemcp_cli::run_with_async(ServerBuilder::auto(), async |builder, settings: Settings| {
///         Ok(builder.state(tokio::net::TcpStream::connect(settings.address).await?))
///     })
///     .await
/// }
/// ```
pub async fn run_with_async<S: Args>(
    builder: ServerBuilder,
    configure: impl AsyncFnOnce(ServerBuilder, S) -> Result<ServerBuilder, Box<dyn Error>>,
) -> ExitCode {
    CommandWith::of_program().run_async(builder, configure).await
}
