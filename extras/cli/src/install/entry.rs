//! What a host needs to start this server as it has been started now.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use clap::Arg;

use super::{Context, Install};
use crate::failure::Failure;
use crate::launch::Launch;
use crate::level::{Level, form_variable};
use crate::screen::{FAINT, NAME, cell, tell};
use crate::secret::{self, Secret, required_variable};
use crate::settings::{description, flag, name_missing, variable};
use crate::typed::{Typed, with_absolute_paths};

/// A host does not pass these on, and `cargo litemcp dev` needs them to find the same toolchain and builds.
const CARGO_VARIABLES: [&str; 3] = ["CARGO_HOME", "RUSTUP_HOME", "CARGO_TARGET_DIR"];

pub(super) struct Entry {
    pub(super) launch: Launch,
    /// They end in `stdio`.
    pub(super) arguments: Vec<String>,
    /// Of two with one name, the later counts.
    pub(super) variables: Vec<(String, String)>,
    /// The variables that the host is to pass on from its own environment.
    pub(super) inherited: Vec<String>,
    /// The variables of all secrets, given or not.
    secret_names: Vec<String>,
    /// The variable of each optional secret, and another for it that may be empty, as a host makes one that is not set.
    pub(super) stand_ins: Vec<(String, String)>,
    /// All four hosts start a project's server in that project's folder.
    keeps_relative_paths: bool,
}

impl Entry {
    pub(super) fn new(install: &Install, context: &Context<'_>) -> Result<Self, Failure> {
        let (level, is_project) = (Level::entered(), install.scope.project);
        let mut typed = Typed::read(&level)?;
        typed.check_rest::<Install>()?;
        if !is_project {
            typed.make_paths_absolute(true);
        }
        let launch = if install.dev {
            Launch::for_development(install.features.as_deref())?
        } else {
            Launch::of_this_program()?
        };
        let secrets = secret::given();
        let all_secrets = level.0.get_arguments().chain(secrets.iter().map(|(_, arg)| arg));
        let secret_names = all_secrets.filter(|arg| Secret::is_type_of(arg)).filter_map(variable);
        let optional =
            context.settings.all().filter(|arg| Secret::is_type_of(arg) && !arg.is_required_set());
        let mut this = Self {
            stand_ins: optional
                .filter_map(|arg| Some((variable(arg)?.into(), form_variable(arg))))
                .collect(),
            launch: if is_project { launch.shared() } else { launch },
            arguments: [typed.without_secrets(), vec!["stdio".to_owned()]].concat(),
            variables: Vec::new(),
            inherited: Vec::new(),
            secret_names: secret_names.map(Into::into).collect(),
            keeps_relative_paths: is_project,
        };
        // A flag that is not among the settings may hold a secret without saying so.
        let may_write =
            |arg: &&Arg| !Secret::is_type_of(arg) && (!is_project || context.settings.has(arg));
        for arg in level.0.get_arguments().filter(may_write).filter(|arg| !typed.has(arg)) {
            let value = variable(arg).and_then(|name| env::var(name).ok());
            value.into_iter().try_for_each(|value| this.set(arg, &value))?;
        }
        for name in CARGO_VARIABLES.into_iter().filter(|_| install.dev && !is_project) {
            let path = env::var(name).ok().and_then(|path| crate::launch::absolute(path.as_ref()));
            this.variables.extend(path.map(|path| (name.to_owned(), path.display().to_string())));
        }
        for (_, arg) in &secrets {
            this.set(arg, &joined(arg, &secrets)?)?;
        }
        for (name, value) in &install.env {
            let arg = level.0.get_arguments().find(|arg| variable(arg) == Some(name));
            match arg.filter(|arg| !is_project || context.settings.has(arg)) {
                Some(arg) => this.set(arg, value)?,
                None if is_project => {
                    return Err(Failure::usage(format!(
                        "{name} is none of the server's settings and may be a secret, which a project's file must \
                         not hold; leave out `--project`, or add it to the file yourself"
                    )));
                }
                None => this.variables.push((name.clone(), value.clone())),
            }
        }
        Ok(this)
    }

    /// Asks for each setting of `missing` that has no value yet. `is_kept` tells those that an earlier entry has.
    pub(super) fn complete(
        &mut self,
        missing: &[&Arg],
        is_kept: &dyn Fn(&Arg) -> bool,
        install: &Install,
    ) -> Result<(), Failure> {
        let mut unknown = Vec::new();
        for &arg in missing.iter().filter(|arg| !is_kept(arg)) {
            if Secret::is_type_of(arg) && (install.scope.project || install.print) {
                self.inherited.push(required_variable(arg)?.to_owned());
            } else if !self.variables.iter().any(|(name, _)| variable(arg) == Some(name)) {
                unknown.push(arg);
            }
        }
        if !unknown.is_empty() && !io::stdin().is_terminal() {
            return Err(name_missing(&unknown));
        }
        unknown.into_iter().try_for_each(|arg| self.set(arg, &ask(arg)?))
    }

    /// Has the host pass on its own variables in the place of the secrets.
    fn inherit_secrets(&mut self) {
        let is_secret = |(name, _): &mut (String, String)| self.secret_names.contains(name);
        for (name, _) in self.variables.extract_if(.., is_secret) {
            if !self.inherited.contains(&name) {
                self.inherited.push(name);
            }
        }
    }

    pub(super) fn has_secrets(&self) -> bool {
        self.variables.iter().any(|(name, _)| self.secret_names.contains(name))
    }

    /// For a project's file. A secret may also stand within another setting, such as a URL.
    pub(super) fn leave_secrets_out(&mut self) -> Result<(), Failure> {
        self.inherit_secrets();
        let mut values = self.arguments.iter().chain(self.variables.iter().map(|(_, value)| value));
        match values.find(|value| secret::redact(value) != **value) {
            Some(value) => Err(Failure::usage(format!(
                "`{}` holds a secret, which a project's file must not",
                secret::redact(value)
            ))),
            None => Ok(()),
        }
    }

    /// For an entry that is only printed.
    pub(super) fn leave_secrets_blank(&mut self) {
        self.inherit_secrets();
        self.variables
            .extend(self.inherited.drain(..).map(|name| (name.clone(), format!("<{name}>"))));
    }

    /// Starts the server as the host will, with an empty input. The server reports its own mistakes.
    pub(super) fn try_out(&self) -> Result<(), Failure> {
        let mut server = Command::new(env::current_exe()?);
        server.args(&self.arguments).envs(self.variables.iter().cloned());
        if server.stdin(Stdio::null()).stdout(Stdio::null()).status()?.success() {
            return Ok(());
        }
        Err(Failure::new(
            "the server does not start with these settings, so nothing was registered",
        ))
    }

    fn set(&mut self, arg: &Arg, value: &str) -> Result<(), Failure> {
        if Secret::is_type_of(arg) {
            let value = Secret::new(value).expose().to_owned();
            self.variables.push((required_variable(arg)?.to_owned(), value));
            return Ok(());
        }
        let value = if self.keeps_relative_paths {
            value.into()
        } else {
            with_absolute_paths(value, Some(arg))
        };
        let last = self.arguments.len() - 1;
        match variable(arg) {
            Some(name) => self.variables.push((name.to_owned(), value)),
            None if arg.is_positional() => self.arguments.insert(last, value),
            None => self.arguments.insert(last, format!("{}={value}", flag(arg))),
        }
        Ok(())
    }
}

/// A flag overrides its variable, so a new value of that would do nothing beside the `kept` arguments.
pub(super) fn refuse_overridden(
    variables: &[(String, String)],
    kept: &[String],
) -> Result<(), Failure> {
    for arg in Level::entered().0.get_arguments() {
        let flag = flag(arg);
        if let Some((name, _)) = variables.iter().find(|(name, _)| variable(arg) == Some(name))
            && kept.iter().any(|word| word.split('=').next() == Some(&flag))
        {
            return Err(Failure::usage(format!(
                "the entry has `{flag}`, which would override {name}; give all its flags again, or `uninstall` it first"
            )));
        }
    }
    Ok(())
}

/// All values of one flag, as one variable holds them.
fn joined(arg: &Arg, secrets: &[(String, Arg)]) -> Result<String, Failure> {
    let own = secrets.iter().filter(|(_, other)| other.get_id() == arg.get_id());
    let values = own.map(|(value, _)| &**value).collect::<Vec<_>>();
    match arg.get_value_delimiter() {
        None if values.len() > 1 => {
            Err(Failure::usage(format!("a variable can hold only one value of `{}`", flag(arg))))
        }
        delimiter => Ok(values.join(&String::from_iter(delimiter))),
    }
}

fn ask(arg: &Arg) -> Result<String, Failure> {
    tell(&cell(&description(arg), FAINT));
    loop {
        write!(anstream::stderr(), "{}: ", cell(variable(arg).unwrap_or(&flag(arg)), NAME))?;
        let line = if Secret::is_type_of(arg) {
            rpassword::read_password()?
        } else {
            io::stdin().lines().next().ok_or_else(|| name_missing(&[arg]))??
        };
        if !line.trim().is_empty() {
            return Ok(line.trim().to_owned());
        }
    }
}
