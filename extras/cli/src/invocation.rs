//! One run of the program: from its arguments, through the author's closure, to the command.

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::process::ExitCode;
use std::sync::Arc;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, FromArgMatches};
use litemcp::ServerBuilder;

use crate::action::{Action, SettingsUse};
use crate::client::Client;
use crate::failure::Failure;
use crate::install::Context;
use crate::level::{self, Level};
use crate::log::Log;
use crate::options::Options;
use crate::screen::{Screen, warn};
use crate::settings::{Declare, Settings, name_missing};
use crate::{check, invoke, launch, list, secret, serve};

const ABOUT: &str = "An MCP server. A host starts it with no command, and speaks to it on standard input and output";
const VERSION: &str = "litemcp-version";

#[derive(Clone, Default)]
pub(crate) struct Invocation {
    action: Action,
    /// Those of the level above the command. Absent if the program was given no command.
    matches: Option<ArgMatches>,
}

// Nothing in it changes.
impl UnwindSafe for Invocation {}
impl RefUnwindSafe for Invocation {}

impl Invocation {
    pub(crate) fn new(action: Action, matches: ArgMatches) -> Self {
        Self { action, matches: Some(matches) }
    }

    /// For a program that has no command line of its own.
    pub(crate) fn of_program(declare: Declare) -> Self {
        let program = clap::Command::new("mcp").bin_name(launch::program_name()).about(ABOUT);
        let program = Settings::add_to(program, declare);
        let has_short = program.get_arguments().any(|arg| level::has_short(arg, 'V'));
        let version = Arg::new(VERSION).long("version").short((!has_short).then_some('V'));
        let version =
            version.action(ArgAction::SetTrue).help("Print the server's name and version");
        let mut program = level::add_commands(level::add_unless_taken(program, version));
        let words = words_for(&program);
        let matches = program
            .try_get_matches_from_mut(words)
            .unwrap_or_else(|error| with_hint(error, &program).exit());
        let action = match matches.subcommand_name() {
            _ if matches.try_get_one(VERSION).ok().flatten() == Some(&true) => Action::Version,
            Some(_) => Action::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()),
            None if io::stdin().is_terminal() => {
                // If this fails, nobody is reading.
                let _ = program.print_help();
                std::process::exit(0)
            }
            None => Action::Stdio,
        };
        Self::new(action, matches)
    }
}

/// For a setting that comes after the command, clap's own tip is to pass it as a value.
fn with_hint(mut error: clap::Error, program: &clap::Command) -> clap::Error {
    if error.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(flag)) = error.get(ContextKind::InvalidArg)
        && Options::add_to(program.clone())
            .get_arguments()
            .any(|arg| level::has_long(arg, flag.trim_start_matches('-')))
    {
        let hint = format!("put '{flag}' before the command");
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![hint.into()]));
    }
    error
}

/// Where a command ends a list of values, clap would also take the `read` of `--tools read` for that command.
/// So such a value is joined to its flag.
fn words_for(program: &clap::Command) -> Vec<OsString> {
    let mut words = env::args_os().collect::<Vec<_>>();
    let level = Options::add_to(program.clone());
    let takes_one = |word: &OsString| {
        let long = word.to_str().and_then(|word| word.strip_prefix("--")).unwrap_or_default();
        let arg = level.get_arguments().find(|arg| level::has_long(arg, long));
        arg.is_some_and(|arg| arg.get_action().takes_values() && !level::takes_many(arg))
    };
    while program.is_subcommand_precedence_over_arg_set()
        && let Some(place) = words.iter().position(|word| level.find_subcommand(word).is_some())
        && place > 0
        && takes_one(&words[place - 1])
    {
        let value = words.remove(place);
        words[place - 1].extend(["=".into(), value]);
    }
    words
}

/// An invocation that is ready for the author's closure.
pub(crate) struct Started {
    action: Action,
    matches: ArgMatches,
    settings: Settings,
    has_closure: bool,
    runs_closure: bool,
    options: Options,
    /// Absent while a handler may print to the real standard output.
    screen: Option<Screen>,
    log: Option<Arc<Log>>,
    _copy_of_prints: Option<Box<dyn Send>>,
}

impl Started {
    /// `declare` is absent if there is no closure.
    pub(crate) fn new(invocation: Invocation, declare: Option<Declare>) -> Result<Self, Failure> {
        let Invocation { action, matches } = invocation;
        let matches = matches.unwrap_or_else(|| Level::entered().parse_again());
        let (settings, options) = (Settings::new(declare), Options::read(&matches));
        let (usage, is_http) = (action.settings_use(), matches!(action, Action::Http(_)));
        // It comes first, since the closure or a hook may print. On HTTP only the closure could come before the URL.
        let screen = (!is_http || declare.is_some() || options.log.is_some())
            .then(|| Screen::take(action.prints_json()));
        let screen = screen.transpose()?;
        let log = options.log.as_deref().filter(|_| usage == SettingsUse::Required);
        let log = log.map(Log::open).transpose()?.flatten();
        let served = log.as_ref().filter(|_| is_http || matches!(action, Action::Stdio));
        let copy_of_prints = served.map(Log::copy_prints).transpose()?;

        let missing = settings.missing(&matches);
        if usage == SettingsUse::Required && !missing.is_empty() {
            let failure = name_missing(&missing);
            log.inspect(|log| log.failure(&failure));
            return Err(failure);
        } else if usage == SettingsUse::IfGiven && !missing.is_empty() {
            warn("a required setting is missing, so what the settings would add is not shown");
        }
        let has_closure = declare.is_some();
        let runs_closure = has_closure && usage != SettingsUse::Never && missing.is_empty();
        Ok(Self {
            action,
            matches,
            settings,
            has_closure,
            runs_closure,
            options,
            screen,
            log,
            _copy_of_prints: copy_of_prints,
        })
    }

    /// Absent if the closure is not to run.
    pub(crate) fn settings(&self) -> Option<&ArgMatches> {
        self.runs_closure.then_some(&self.matches)
    }

    pub(crate) fn finish(mut self, configured: Result<ServerBuilder, Box<dyn Error>>) -> ExitCode {
        let builder = configured.map_err(|error| Failure::caused_by(&*error));
        // While this lives, the report is copied to the log.
        let outcome = builder.and_then(|builder| self.run(builder));
        outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
    }

    fn run(&mut self, mut builder: ServerBuilder) -> Result<(), Failure> {
        let is_whole = self.runs_closure || !self.has_closure;
        builder = std::mem::take(&mut self.options).choose_tools(builder, is_whole)?;
        builder = builder.secret_variables(secret::variables());
        if let Some(log) = self.log.clone() {
            builder = builder.on_message(move |event| log.message(event));
        }
        let (action, screen) = match (std::mem::take(&mut self.action), &self.screen) {
            (Action::Http(http), screen) => return http.serve(builder, screen.as_ref()),
            (Action::Stdio, _) | (_, None) => return serve::stdio(builder),
            (action, Some(screen)) => (action, screen),
        };
        let mut client = Client::new(builder, is_whole)?;
        let Self { matches, settings, has_closure, .. } = &*self;
        let context =
            |server| Context { server, matches, settings, has_closure: *has_closure, screen };
        match action {
            Action::List { name, .. } => {
                client.shows_schemas = !screen.is_json;
                list::list(&client, name.as_deref(), screen)
            }
            Action::Call { tool, arguments, .. } => {
                client.stop_gracefully_on_signal();
                invoke::call(&client, &tool, &arguments, screen)
            }
            Action::Read { uri, .. } => invoke::read(&client, &uri, screen),
            Action::Prompt { name, arguments, .. } => {
                invoke::prompt(&client, &name, &arguments, screen)
            }
            Action::Check { contract, .. } => {
                check::check(&client.server, contract.as_deref(), screen)
            }
            Action::Install(install) => install.run(&context(client.identity()?)),
            Action::Uninstall(uninstall) => uninstall.run(&client.identity()?, screen),
            Action::Manifest(manifest) => manifest.print(&client, settings, screen),
            Action::Version | Action::Stdio | Action::Http(_) => {
                let server = client.identity()?;
                screen.print_text(&format!("{} {}", server.name, server.version))
            }
        }
    }
}
