//! `cargo litemcp`: what only the author of a server runs. No server links any of it.

#![deny(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod dev;
mod package;
mod project;
mod wrapper;

use std::env;
use std::process::ExitCode;

use clap::Parser;

/// Develops and packages an MCP server.
#[derive(Parser)]
#[command(bin_name = "cargo litemcp", version)]
enum Program {
    /// Serve a host on stdio, from the package's latest source
    Dev(dev::Dev),
    /// Make what people without Rust install, and the server.json that lists it
    Package(package::Package),
}

fn main() -> ExitCode {
    if let Some(status) = wrapper::run() {
        return status;
    }
    // Cargo passes the name of its subcommand on, and a host starts this program without it.
    let words = env::args_os().enumerate().filter(|(place, word)| *place != 1 || word != "litemcp");
    let outcome = match Program::parse_from(words.map(|(_, word)| word)) {
        Program::Dev(dev) => dev.run(),
        Program::Package(package) => package.run(),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
