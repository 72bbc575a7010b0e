//! `install` and `uninstall`: edits a host's settings, and leaves the rest of them as they are.

mod entry;
mod expansion;
mod file;
mod host;
mod json;
mod overview;
mod place;
mod toml;

use std::fs;
use std::path::Path;

use clap::{Arg, ArgMatches, Args};
use serde_json::Value;

use self::entry::Entry;
use self::host::Host;
use self::place::{Place, Servers};
use crate::client::Identity;
use crate::failure::Failure;
use crate::launch::Launch;
use crate::screen::{Screen, tell};
use crate::secret::{Secret, redact};
use crate::settings::{self, Settings};

/// The members of a server's entry, in the order in which they are written.
type Members = Vec<(&'static str, Value)>;

#[derive(Args, Clone)]
struct Scope {
    /// Its name in the host [default: the server's name]
    #[arg(long)]
    name: Option<String>,
    /// Use the settings of the current folder, in which no secret is written
    #[arg(long)]
    project: bool,
}

#[derive(Args, Clone)]
pub(crate) struct Install {
    /// Without one, show the hosts on this machine
    #[arg(ignore_case = true)]
    host: Option<Host>,
    #[command(flatten)]
    scope: Scope,
    /// A variable that the host sets when it starts this program
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable, requires = "host")]
    env: Vec<(String, String)>,
    /// Print the entry, and change no file
    #[arg(long, requires = "host")]
    print: bool,
    /// Have the host run the latest source, through `cargo litemcp dev`
    #[arg(long, requires = "host")]
    dev: bool,
    /// The Cargo features to build that with
    #[arg(long, requires = "dev")]
    features: Option<String>,
}

#[derive(Args, Clone)]
pub(crate) struct Uninstall {
    #[arg(ignore_case = true)]
    host: Host,
    #[command(flatten)]
    scope: Scope,
}

/// What `install` knows of this run.
pub(crate) struct Context<'c> {
    pub(crate) server: Identity,
    pub(crate) matches: &'c ArgMatches,
    pub(crate) settings: &'c Settings,
    /// Whether the server has a closure, which has not run.
    pub(crate) has_closure: bool,
    pub(crate) screen: &'c Screen,
}

impl Install {
    pub(crate) fn run(self, context: &Context<'_>) -> Result<(), Failure> {
        let Some(host) = self.host else { return overview::show(context.screen) };
        let mut entry = Entry::new(&self, context)?;
        let missing = context.settings.missing(context.matches);
        let (place, name) = self.scope.find(host, &context.server, !self.print)?;
        if host == Host::Gemini && self.scope.name.as_ref().is_some_and(|name| name.contains('_')) {
            return Err(Failure::usage(
                "a `_` in the name would break Gemini CLI's policies; use `-`",
            ));
        }
        if self.print {
            entry.complete(&missing, &|_| false, &self)?;
            return self.print_entry(host, &place, &name, entry, context.screen);
        }

        let servers = place.read();
        let earlier =
            servers.as_ref().and_then(|servers| servers.command_of(&name)).unwrap_or_default();
        let earlier = entry.launch.arguments_in(&earlier).unwrap_or_default();
        let keeps_arguments = earlier != entry.arguments && keeps(earlier, &entry.arguments);
        let is_kept = |arg: &Arg| {
            let (key, both) =
                (place.format.variables_key(), servers.as_ref().zip(settings::variable(arg)));
            both.is_some_and(|(servers, variable)| servers.has_variable(&name, key, variable))
                || (keeps_arguments && !Secret::is_type_of(arg))
        };
        if keeps_arguments {
            entry::refuse_overridden(&self.env, earlier)?;
        }
        entry.complete(&missing, &is_kept, &self)?;
        // Only the host knows what an earlier entry, or one of its own variables, expands to.
        let is_known = !keeps_arguments
            && entry.inherited.is_empty()
            && !missing.iter().any(|arg| is_kept(arg));
        if context.has_closure && is_known {
            entry.try_out()?;
        }
        if self.scope.project {
            entry.leave_secrets_out()?;
        }

        let kept = keeps_arguments.then_some(earlier);
        let members =
            host.members(place.format, &entry, kept).map_err(|why| place.left_untouched(&why))?;
        let has_changed = place.edit(&mut |servers| {
            refuse_another_server(servers, &name, &entry.launch)?;
            servers.set(&name, &members)?;
            if entry.has_secrets() { file::make_private(&place.path) } else { Ok(()) }
        })?;
        let path = place.path.display();
        let mut told = vec![match host {
            _ if !has_changed => format!("`{name}` is already registered in {path}."),
            Host::ClaudeDesktop => format!(
                "Registered `{name}` in {path}. Restart {host} to use it. \
                 It may undo this while it runs; if so, quit it and run this again."
            ),
            _ => format!("Registered `{name}` in {path}. Restart {host} to use it."),
        }];
        let (before, now) = (earlier.join(" "), entry.arguments.join(" "));
        if keeps_arguments {
            told.push(format!(
                "It keeps its arguments, `{before}`. To drop them, `uninstall` it first."
            ));
        } else if !before.is_empty() && before != now {
            told.push(format!("Its arguments were `{before}`, and are now `{now}`."));
        }
        if self.scope.project && Path::new(&entry.launch.0[0]).is_absolute() {
            told.push("It names the program by its path here. For other machines, put the program on PATH and run this again.".to_owned());
        }
        if !entry.inherited.is_empty() {
            told.push(format!(
                "The file holds no secret. Set {} before you start {host}.",
                entry.inherited.join(" and ")
            ));
        }
        context.screen.print_text(&redact(&told.join("\n")))
    }

    fn print_entry(
        &self,
        host: Host,
        place: &Place,
        name: &str,
        mut entry: Entry,
        screen: &Screen,
    ) -> Result<(), Failure> {
        if self.scope.project {
            entry.leave_secrets_out()?;
        } else {
            entry.leave_secrets_blank();
        }
        let mut servers = place.format.parse("").map_err(Failure::new)?;
        let members = host.members(place.format, &entry, None).map_err(Failure::new)?;
        servers.set(name, &members).map_err(Failure::new)?;
        tell(&format!(
            "Add this to {}, or merge it with an entry of that name:",
            place.path.display()
        ));
        screen.print_text(servers.to_string().trim())
    }
}

impl Uninstall {
    pub(crate) fn run(self, server: &Identity, screen: &Screen) -> Result<(), Failure> {
        let (launch, (place, name)) =
            (Launch::of_this_program()?, self.scope.find(self.host, server, true)?);
        let (mut told, mut others) = (Vec::new(), Vec::new());
        for place in self.host.places(self.scope.project).iter().filter(|place| place.path.exists())
        {
            let has_changed = place.edit(&mut |servers| {
                refuse_another_server(servers, &name, &launch)?;
                servers.remove(&name);
                others.extend(own_entries(servers, &launch));
                Ok(())
            })?;
            told.extend(
                has_changed.then(|| format!("Removed `{name}` from {}.", place.path.display())),
            );
        }
        if told.is_empty() {
            told.push(format!("`{name}` is not registered in {}.", place.path.display()));
        }
        told.extend(others.iter().map(|other| {
            format!("`{other}` starts this program too; `--name {other}` removes it.")
        }));
        screen.print_text(&told.join("\n"))
    }
}

impl Scope {
    /// The file and the name of the earlier entry, if it looks for one and there is one, or else those of a new one.
    fn find(&self, host: Host, server: &Identity, looks: bool) -> Result<(Place, String), Failure> {
        // Hosts put the name before each tool's, where models allow only these characters.
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let name =
            self.name.clone().unwrap_or_else(|| server.name.replace(|c| !is_allowed(c), "-"));
        if name.is_empty() || !name.chars().all(is_allowed) {
            return Err(Failure::usage("give a `--name` of letters, digits, `-` and `_`"));
        }
        // Gemini CLI's policies take the first `_` for the end of the server's name.
        let usual = if host == Host::Gemini && self.name.is_none() {
            name.replace('_', "-")
        } else {
            name.clone()
        };
        let places = host.places(self.project);
        let real = |place: &Place| {
            fs::canonicalize(place.path.parent()?)
                .ok()
                .zip(place.path.file_name().map(ToOwned::to_owned))
        };
        let is_for_all = |own: &Place| {
            host.places(false).iter().any(|other| {
                other.path == own.path || (real(own).is_some() && real(other) == real(own))
            })
        };
        if self.project && places.iter().any(is_for_all) {
            return Err(Failure::usage(format!(
                "here, {host} keeps its settings for all projects; leave out `--project`, or go to a project's folder"
            )));
        }
        for place in places.iter().filter(|_| looks) {
            let names = place.read().map(|servers| servers.names()).unwrap_or_default();
            if let Some(found) = [&usual, &name].into_iter().find(|one| names.contains(one)) {
                return Ok((place.clone(), found.clone()));
            }
        }
        let none = || {
            if self.project {
                Failure::usage(format!("{host} has no settings for a project"))
            } else {
                Failure::new("there is no home folder; set HOME")
            }
        };
        Ok((places.into_iter().next().ok_or_else(none)?, usual))
    }
}

/// The names of the entries that start this program.
fn own_entries(servers: &dyn Servers, launch: &Launch) -> Vec<String> {
    let mut names = servers.names();
    names.retain(|name| {
        servers.command_of(name).is_some_and(|command| launch.arguments_in(&command).is_some())
    });
    names
}

fn refuse_another_server(servers: &dyn Servers, name: &str, launch: &Launch) -> Result<(), String> {
    let Some(other) =
        servers.command_of(name).filter(|command| launch.arguments_in(command).is_none())
    else {
        return Ok(());
    };
    let program = other.first().map_or("a remote one", String::as_str);
    Err(format!(
        "its `{name}` is another server ({program}); choose a different name with `--name`"
    ))
}

/// The earlier arguments may name the user's data, so they stay if nothing but the program's own command, such as
/// `mcp`, was typed before `install`. Whoever types more means that to be the whole list.
fn keeps(earlier: &[String], typed: &[String]) -> bool {
    let is_bare = typed.len() <= ["mcp", "stdio"].len() && !typed.concat().starts_with('-');
    is_bare && earlier.windows(typed.len()).any(|words| words == typed)
}

fn variable(word: &str) -> Result<(String, String), &'static str> {
    let (name, value) = word
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_bare_install_keeps_the_earlier_arguments() {
        let words = |line: &str| line.split(' ').map(String::from).collect::<Vec<_>>();
        for (earlier, typed, keeps) in [
            ("--root /srv --write mcp stdio", "mcp stdio", true),
            ("mcp stdio --verbose", "mcp stdio", true),
            ("--root /srv --write mcp stdio", "--root /srv mcp stdio", false),
            ("--write --quiet stdio", "--quiet stdio", false),
            ("/etc /home mcp stdio", "/home mcp stdio", false),
            ("serve", "stdio", false),
        ] {
            assert_eq!(super::keeps(&words(earlier), &words(typed)), keeps, "{earlier}; {typed}");
        }
    }
}
