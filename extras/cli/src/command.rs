//! The commands, as clap reads them.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches, Subcommand};
use litemcp::ServerBuilder;

use crate::arguments::Arguments;
use crate::client::Client;
use crate::failure::Failure;
use crate::install::{Install, Target};
use crate::manifest::Manifest;
use crate::screen::Screen;
use crate::{check, invoke, list, serve};

/// All the commands, as a [`clap::Subcommand`] for a program that has its own. The default one is `stdio`.
///
/// ```no_run
/// use std::process::ExitCode;
///
/// use clap::Parser;
/// use litemcp::prelude::*;
///
/// #[derive(Parser)]
/// enum Program {
///     /// Say hello.
///     Hello,
///     /// Offer this program to an agent.
///     #[command(subcommand)]
///     Mcp(litemcp_cli::Command),
/// }
///
/// fn main() -> ExitCode {
///     match Program::parse() {
///         Program::Hello => println!("Hello."),
///         Program::Mcp(command) => return command.run(ServerBuilder::auto()),
///     }
///     ExitCode::SUCCESS
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Command(Action);

#[derive(Clone, Debug, Default, Subcommand)]
enum Action {
    /// Serve the host that has started this program
    #[default]
    Stdio,
    /// Serve HTTP until Ctrl-C or SIGTERM, and print the URL
    Http {
        /// As host:port, or only a port on 127.0.0.1
        #[arg(default_value = "127.0.0.1:8080")]
        address: String,
    },
    /// Show the tools, resources and prompts, or one of them in full
    List {
        name: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Call a tool
    Call {
        tool: String,
        #[command(flatten)]
        arguments: Arguments,
        #[command(flatten)]
        format: Format,
    },
    /// Read a resource
    Read {
        uri: String,
        #[command(flatten)]
        format: Format,
    },
    /// Get a prompt
    Prompt {
        name: String,
        #[command(flatten)]
        arguments: Arguments,
        #[command(flatten)]
        format: Format,
    },
    /// Report what hosts would cut, drop or refuse, and what the tools cost a model
    Check {
        /// Also compare what the server publishes with this contract file
        contract: Option<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// Register this program with a host
    Install(Install),
    /// Remove this program from a host
    Uninstall(Target),
    /// Print the server.json of the MCP registry
    Manifest(Manifest),
}

#[derive(Args, Clone, Copy, Debug)]
struct Format {
    /// Print the plain JSON result
    #[arg(long)]
    json: bool,
}

impl Command {
    /// Runs it on the server that `builder` describes, and reports a failure on standard error.
    pub fn run(self, builder: ServerBuilder) -> ExitCode {
        exit_code(self.0.run(builder))
    }
}

impl Action {
    fn run(self, builder: ServerBuilder) -> Result<(), Failure> {
        match self {
            Self::Stdio => serve::stdio(builder),
            Self::Http { address } => serve::http(builder, &address),
            Self::List { name, format } => {
                let (mut client, screen) = local(builder, format.json)?;
                client.shows_schemas = !format.json;
                list::list(&client, name.as_deref(), &screen)
            }
            Self::Call { tool, arguments, format } => {
                let (client, screen) = local(builder, format.json)?;
                client.stop_gracefully_on_signal();
                invoke::call(&client, &tool, &arguments, &screen)
            }
            Self::Read { uri, format } => {
                let (client, screen) = local(builder, format.json)?;
                invoke::read(&client, &uri, &screen)
            }
            Self::Prompt { name, arguments, format } => {
                let (client, screen) = local(builder, format.json)?;
                invoke::prompt(&client, &name, &arguments, &screen)
            }
            Self::Check { contract, format } => {
                let (client, screen) = local(builder, format.json)?;
                check::check(&client.server, contract.as_deref(), &screen)
            }
            Self::Install(install) => {
                let (client, screen) = local(builder, false)?;
                install.run(&client.identity()?, &screen)
            }
            Self::Uninstall(target) => {
                let (client, screen) = local(builder, false)?;
                target.uninstall(&client.identity()?, &screen)
            }
            Self::Manifest(manifest) => {
                let (client, screen) = local(builder, false)?;
                manifest.print(&client.identity()?, &screen)
            }
        }
    }
}

/// The screen comes first, since a hook may print as soon as the server is built.
fn local(builder: ServerBuilder, is_json: bool) -> Result<(Client, Screen), Failure> {
    let screen = Screen::take(is_json)?;
    Ok((Client::new(builder)?, screen))
}

pub(crate) fn exit_code(outcome: Result<(), Failure>) -> ExitCode {
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

pub(crate) fn print_version(builder: ServerBuilder) -> Result<(), Failure> {
    let (client, screen) = local(builder, false)?;
    let server = client.identity()?;
    screen.print_text(&format!("{} {}", server.name, server.version))
}

// By hand, so that the variants of `Action` stay private.
impl FromArgMatches for Command {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Action::from_arg_matches(matches).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

impl Subcommand for Command {
    fn augment_subcommands(command: clap::Command) -> clap::Command {
        Action::augment_subcommands(command)
    }

    fn augment_subcommands_for_update(command: clap::Command) -> clap::Command {
        Action::augment_subcommands_for_update(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Action::has_subcommand(name)
    }
}
