//! The author's settings. clap is told that none is required, since only some commands need them.

use std::any::TypeId;
use std::path::PathBuf;

use clap::{Arg, ArgMatches};

use crate::failure::Failure;
use crate::level::takes_many;

/// `Args::augment_args` of the author's struct.
pub(crate) type Declare = fn(clap::Command) -> clap::Command;

/// As the author has declared them.
pub(crate) struct Settings(clap::Command);

impl Settings {
    pub(crate) fn new(declare: Option<Declare>) -> Self {
        Self(declare.into_iter().fold(clap::Command::default(), |empty, declare| declare(empty)))
    }

    pub(crate) fn add_to(level: clap::Command, declare: Declare) -> clap::Command {
        let own = Self::new(Some(declare));
        let mut level = declare(level).mut_args(|arg| {
            if !own.has(&arg) || !arg.is_required_set() {
                return arg;
            }
            let help = format!("{} [required]", description(&arg));
            arg.required(false).help(help.trim_start().to_owned())
        });
        for group in own.0.get_groups().filter(|group| group.is_required_set()) {
            level = level.mut_group(group.get_id(), |group| group.required(false));
        }
        // A list of folders would otherwise swallow the command that follows it.
        if own.all().any(takes_many) { level.subcommand_precedence_over_arg(true) } else { level }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arg> {
        self.0.get_arguments()
    }

    pub(crate) fn has(&self, arg: &Arg) -> bool {
        self.all().any(|own| own.get_id() == arg.get_id())
    }

    /// Of a group of which one is required, it gives the first.
    pub(crate) fn missing(&self, matches: &ArgMatches) -> Vec<&Arg> {
        let is_given = |id: &clap::Id| matches.try_contains_id(id.as_str()).unwrap_or(false);
        let stands_for_group = |arg: &Arg| {
            self.0.get_groups().any(|group| {
                group.is_required_set()
                    && group.get_args().next() == Some(arg.get_id())
                    && !group.get_args().any(is_given)
            })
        };
        let is_missing = |arg: &&Arg| {
            (arg.is_required_set() && !is_given(arg.get_id())) || stands_for_group(arg)
        };
        self.all().filter(is_missing).collect()
    }
}

/// Such as `--token` or `<FOLDER>`.
pub(crate) fn flag(arg: &Arg) -> String {
    match (arg.get_long(), arg.get_short()) {
        (Some(long), _) => format!("--{long}"),
        (None, Some(short)) => format!("-{short}"),
        (None, None) => format!("<{}>", arg.get_id().as_str().to_uppercase()),
    }
}

pub(crate) fn variable(arg: &Arg) -> Option<&str> {
    arg.get_env()?.to_str()
}

pub(crate) fn description(arg: &Arg) -> String {
    arg.get_help().map(ToString::to_string).unwrap_or_default()
}

pub(crate) fn is_path(arg: &Arg) -> bool {
    arg.get_value_parser().type_id() == TypeId::of::<PathBuf>()
}

pub(crate) fn name_missing(missing: &[&Arg]) -> Failure {
    let mut text = "a required setting is missing; give it before the command:".to_owned();
    for arg in missing {
        let or = variable(arg).map(|name| format!(", or the variable {name}")).unwrap_or_default();
        text += format!("\n  {}{or}  {}", flag(arg), description(arg)).trim_end();
    }
    Failure::usage(text)
}
