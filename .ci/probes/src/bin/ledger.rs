//! A server with settings, which tells what it was given.

use std::fmt::Write;

use litemcp::prelude::*;
use litemcp_cli::Secret;

#[derive(clap::Args)]
struct Settings {
    #[arg(long, env = "LEDGER_TOKEN")]
    token: Secret,
    #[arg(long, env = "LEDGER_KEY")]
    key: Secret,
    #[arg(long)]
    label: String,
}

/// Give each setting in hexadecimal, and then the token as it is.
#[tool(read_only)]
fn credentials(settings: &Settings) -> String {
    let mut told = String::new();
    for text in [settings.token.expose(), settings.key.expose(), &settings.label] {
        text.bytes().for_each(|byte| _ = write!(told, "{byte:02x}"));
        told.push('-');
    }
    told + settings.token.expose()
}

/// List the entries of another ledger.
#[tool(read_only)]
fn entries(address: std::net::SocketAddr) -> String {
    address.to_string()
}

/// Erase the ledger.
#[tool]
fn erase() {}

fn main() -> std::process::ExitCode {
    litemcp_cli::run_with(ServerBuilder::auto().name("ledger"), |builder, settings: Settings| {
        Ok(builder.state(settings))
    })
}
