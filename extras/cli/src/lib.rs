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
//! A program that has a command line of its own takes [`Command`] as a subcommand.

#![deny(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod arguments;
mod check;
mod client;
mod command;
mod failure;
mod install;
mod invoke;
mod launch;
mod list;
mod manifest;
mod order;
mod progress;
mod questions;
mod schema;
mod screen;
mod serve;
mod show;
mod signals;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use litemcp::ServerBuilder;

pub use crate::command::Command;

/// An MCP server. A host starts it with no command, and speaks to it on standard input and output.
#[derive(Parser)]
struct Program {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the server's name and version
    #[arg(short = 'V', long)]
    version: bool,
}

/// Does what the program's arguments say. With none it serves stdio, or shows the help at a terminal.
///
/// The exit status is 0, 1 for a failed call or check, and 2 for wrong usage.
pub fn run(builder: ServerBuilder) -> ExitCode {
    let Program { command, version } = Program::parse();
    match command {
        _ if version => command::exit_code(command::print_version(builder)),
        Some(command) => command.run(builder),
        None if io::stdin().is_terminal() => {
            // If this fails, nobody is reading.
            let _ = Program::command().bin_name(launch::program_name()).print_help();
            ExitCode::SUCCESS
        }
        None => Command::default().run(builder),
    }
}
