//! The level of a clap program that holds our commands: the program itself, or a subcommand such as `mcp`.
//!
//! clap gives a subcommand only values. `install`, `manifest` and the log also need to know which flags
//! were declared, so the level is noted as clap enters it.

use std::env;
use std::sync::{Mutex, PoisonError};

use clap::{Arg, ArgMatches, Subcommand};

use crate::action::Action;
use crate::options::Options;
use crate::secret::Secret;

static ENTERED: Mutex<Option<clap::Command>> = Mutex::new(None);

/// Before an argument's id, it makes the variable through which a bundle's form sets it.
const FORM_PREFIX: &str = "LITEMCP_SETTING_";

pub(crate) fn add_commands(level: clap::Command) -> clap::Command {
    // The program's own flags are all there only once it is parsed.
    Action::augment_subcommands(level).defer(enter)
}

fn enter(level: clap::Command) -> clap::Command {
    let level = Options::add_to(level).mut_args(|arg| {
        let arg = read_from_form(arg);
        if Secret::is_type_of(&arg) {
            arg.hide_env_values(true).hide_default_value(true)
        } else {
            arg
        }
    });
    *ENTERED.lock().unwrap_or_else(PoisonError::into_inner) = Some(level.clone());
    level
}

pub(crate) fn form_variable(arg: &Arg) -> String {
    [FORM_PREFIX, &arg.get_id().as_str().to_uppercase().replace('-', "_")].concat()
}

/// For a field that was left empty, a host passes nothing, or the placeholder itself.
fn read_from_form(arg: Arg) -> Arg {
    let variable = form_variable(&arg);
    match env::var(&variable) {
        Ok(value) if !value.is_empty() && !value.starts_with("${user_config.") => {
            arg.env(&*variable.leak())
        }
        _ => arg,
    }
}

/// Adds `arg`, unless the level has a flag of that name.
pub(crate) fn add_unless_taken(level: clap::Command, arg: Arg) -> clap::Command {
    let long = arg.get_long().unwrap_or_default();
    let is_taken = level.get_arguments().any(|other| has_long(other, long));
    if is_taken { level } else { level.arg(arg) }
}

pub(crate) fn has_long(arg: &Arg, long: &str) -> bool {
    arg.get_long() == Some(long) || arg.get_all_aliases().is_some_and(|all| all.contains(&long))
}

pub(crate) fn has_short(arg: &Arg, short: char) -> bool {
    arg.get_short() == Some(short)
        || arg.get_all_short_aliases().is_some_and(|all| all.contains(&short))
}

/// Whether it goes on taking the words that follow it.
pub(crate) fn takes_many(arg: &Arg) -> bool {
    arg.get_num_args().is_some_and(|count| count.max_values() > 1)
}

pub(crate) struct Level(pub(crate) clap::Command);

impl Level {
    pub(crate) fn entered() -> Self {
        Self(ENTERED.lock().unwrap_or_else(PoisonError::into_inner).clone().unwrap_or_default())
    }

    /// The program's own subcommands that lead to it.
    pub(crate) fn path(&self) -> Vec<&str> {
        let names = self.0.get_bin_name().unwrap_or_default().split(' ').skip(1);
        // The program's own name may have spaces.
        names.filter(|name| env::args_os().skip(1).any(|word| word == *name)).collect()
    }

    /// For a program that was given no command, and so has shown us none of its flags.
    pub(crate) fn parse_again(self) -> ArgMatches {
        let mut words = env::args_os().skip(1);
        for name in self.path() {
            words.find(|word| word == name);
        }
        let level = self.0.no_binary_name(true).ignore_errors(true);
        level.try_get_matches_from(words).unwrap_or_default()
    }
}
