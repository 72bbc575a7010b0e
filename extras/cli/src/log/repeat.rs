//! The shell command that repeats a call.

use std::env;

use super::{escape_in_strings, inert};
use crate::exact::Exact;
use crate::launch::Launch;
use crate::level::Level;
use crate::secret::Secret;
use crate::settings::variable;
use crate::typed::{Typed, with_absolute_paths};

/// The program and its settings, without secrets, quoted for a shell.
pub(super) struct Repeat(String);

impl Repeat {
    pub(super) fn of_this_program() -> Option<Self> {
        let level = Level::entered();
        let mut typed = Typed::read(&level).ok()?;
        typed.make_paths_absolute(false);
        let words = [Launch::of_this_program().ok()?.0, typed.without_secrets()].concat();
        let line = words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ");
        let mut variables = String::new();
        for arg in level.0.get_arguments().filter(|arg| !Secret::is_type_of(arg) && !typed.has(arg))
        {
            if let Some(name) = variable(arg)
                && let Ok(value) = env::var(name)
            {
                let value = in_quotes(&with_absolute_paths(&value, Some(arg)));
                let (before, after) = if cfg!(windows) { ("$env:", "; ") } else { ("", " ") };
                variables.extend([before, name, "=", &value, after]);
            }
        }
        // PowerShell runs a quoted program only after this.
        Some(Self([&*variables, if cfg!(windows) { "& " } else { "" }, &line].concat()))
    }

    /// `None` for any message but the call of a tool.
    pub(super) fn command(&self, request: &str) -> Option<String> {
        let request = Exact::parse(request)?;
        let params =
            request.get("params").filter(|_| request.text("method") == Some("tools/call"))?;
        let is_name = |name: &&str| {
            !name.starts_with('-')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        let tool = params.text("name").filter(is_name)?;
        let arguments = params.get("arguments").filter(|given| !given.is_null());
        let arguments = inert(&arguments.map_or_else(|| "{}".to_owned(), Exact::compact));
        // With no quote of any kind within them, no shell reads a client's text as anything else.
        let arguments =
            escape_in_strings(&arguments, |c| matches!(c, '\'' | '\u{2018}'..='\u{201b}'));
        Some(format!("{} call {} --arguments '{arguments}'", self.0, quoted(tool)))
    }
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) { word.to_owned() } else { in_quotes(word) }
}

fn in_quotes(word: &str) -> String {
    format!("'{}'", word.replace('\'', if cfg!(windows) { "''" } else { r"'\''" }))
}
