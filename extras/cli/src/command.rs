//! The public types that add the commands to a clap program.

use std::error::Error;
use std::fmt;
use std::marker::PhantomData;
use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches, Subcommand};
use litemcp::ServerBuilder;

use crate::action::Action;
use crate::invocation::{Invocation, Started};
use crate::level;
use crate::settings::Settings;

/// All the commands, as a [`clap::Subcommand`] for a program that has its own. The default one is `stdio`.
///
/// It also adds `--read-only`, `--tools`, `--exclude-tools` and `--log` before them, except where the program has
/// a flag of that name.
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
pub struct Command(pub(crate) CommandWith<()>);

/// Like [`Command`], with the settings `S` before the commands, as [`run_with`](crate::run_with) has them.
///
/// ```no_run
/// use clap::Parser;
/// use litemcp::prelude::*;
///
/// #[derive(clap::Args)]
/// struct Settings {
///     #[arg(long, env = "SHOP_TOKEN")]
///     token: litemcp_cli::Secret,
/// }
///
/// #[derive(Parser)]
/// enum Program {
///     /// Offer this program to an agent.
///     #[command(subcommand)]
///     Mcp(litemcp_cli::CommandWith<Settings>),
/// }
///
/// fn main() -> std::process::ExitCode {
///     let Program::Mcp(command) = Program::parse();
///     command.run(ServerBuilder::auto(), |builder, settings| Ok(builder.state(settings.token)))
/// }
/// ```
pub struct CommandWith<S>(Box<Invocation>, PhantomData<fn() -> S>);

impl Command {
    /// Runs it on the server that `builder` describes, and reports a failure on standard error.
    pub fn run(self, builder: ServerBuilder) -> ExitCode {
        match Started::new(*self.0.0, None) {
            Ok(started) => started.finish(Ok(builder)),
            Err(failure) => failure.report(),
        }
    }
}

impl<S: Args> CommandWith<S> {
    /// Exits if the arguments are wrong, or ask for help.
    pub(crate) fn of_program() -> Self {
        Self(Invocation::of_program(S::augment_args).into(), PhantomData)
    }

    /// Runs it, with `configure` as in [`run_with`](crate::run_with).
    pub fn run(
        self,
        builder: ServerBuilder,
        configure: impl FnOnce(ServerBuilder, S) -> Result<ServerBuilder, Box<dyn Error>>,
    ) -> ExitCode {
        let started = match Started::new(*self.0, Some(S::augment_args)) {
            Ok(started) => started,
            Err(failure) => return failure.report(),
        };
        let configured = match started.settings().map(S::from_arg_matches) {
            Some(Ok(settings)) => configure(builder, settings),
            Some(Err(error)) => Err(error.into()),
            None => Ok(builder),
        };
        started.finish(configured)
    }

    /// Runs it, with `configure` as in [`run_with_async`](crate::run_with_async).
    pub async fn run_async(
        self,
        builder: ServerBuilder,
        configure: impl AsyncFnOnce(ServerBuilder, S) -> Result<ServerBuilder, Box<dyn Error>>,
    ) -> ExitCode {
        let started = match Started::new(*self.0, Some(S::augment_args)) {
            Ok(started) => started,
            Err(failure) => return failure.report(),
        };
        let configured = match started.settings().map(S::from_arg_matches) {
            Some(Ok(settings)) => configure(builder, settings).await,
            Some(Err(error)) => Err(error.into()),
            None => Ok(builder),
        };
        started.finish(configured)
    }
}

impl<S> Clone for CommandWith<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

/// It is `stdio`, with the flags that the program was given.
impl<S> Default for CommandWith<S> {
    fn default() -> Self {
        Self(Box::default(), PhantomData)
    }
}

/// It shows no argument, since one may be a secret.
impl<S> fmt::Debug for CommandWith<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandWith").finish_non_exhaustive()
    }
}

impl<S> FromArgMatches for CommandWith<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let invocation = Invocation::new(Action::from_arg_matches(matches)?, matches.clone());
        Ok(Self(invocation.into(), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl<S: Args> Subcommand for CommandWith<S> {
    fn augment_subcommands(command: clap::Command) -> clap::Command {
        level::add_commands(Settings::add_to(command, S::augment_args))
    }

    fn augment_subcommands_for_update(command: clap::Command) -> clap::Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Action::has_subcommand(name)
    }
}

impl FromArgMatches for Command {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        CommandWith::from_arg_matches(matches).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

impl Subcommand for Command {
    fn augment_subcommands(command: clap::Command) -> clap::Command {
        level::add_commands(command)
    }

    fn augment_subcommands_for_update(command: clap::Command) -> clap::Command {
        level::add_commands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Action::has_subcommand(name)
    }
}
