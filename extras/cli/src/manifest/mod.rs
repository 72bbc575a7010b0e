//! `manifest`: the `server.json` of the MCP registry, for a crate on crates.io.

mod inputs;

use clap::Args;
use serde_json::json;

use self::inputs::Inputs;
use crate::client::{Client, Identity};
use crate::failure::Failure;
use crate::level::Level;
use crate::repository::Repository;
use crate::screen::{Screen, tell, warn};
use crate::settings::Settings;
use crate::typed::Typed;

const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";
/// Of a description and of a title.
const MAX_TEXT_CHARS: usize = 100;
const MAX_NAME_BYTES: usize = 200;

/// `cargo run` sets the variables.
#[derive(Args, Clone)]
pub(crate) struct Manifest {
    /// Its name in the registry, such as io.github.OWNER/NAME [default: from the repository]
    #[arg(long, value_parser = registry_name)]
    name: Option<String>,
    #[arg(long, env = "CARGO_PKG_DESCRIPTION", hide_env_values = true)]
    description: Option<String>,
    /// The URL of its source code
    #[arg(long, env = "CARGO_PKG_REPOSITORY", hide_env_values = true, value_name = "URL")]
    repository: Option<String>,
    /// Its name on crates.io [default: the server's name]
    #[arg(long = "crate", env = "CARGO_PKG_NAME", hide_env_values = true, value_name = "NAME")]
    package: Option<String>,
    /// Its version there [default: the server's version]
    #[arg(long, env = "CARGO_PKG_VERSION", hide_env_values = true, value_name = "VERSION")]
    crate_version: Option<String>,
    /// Add what `cargo litemcp package` needs, as `_declared`
    #[arg(long, hide = true)]
    declared: bool,
}

impl Manifest {
    pub(crate) fn print(
        self,
        client: &Client,
        settings: &Settings,
        screen: &Screen,
    ) -> Result<(), Failure> {
        let (server, level) = (client.identity()?, Level::entered());
        let repository = self.repository.as_deref().and_then(Repository::parse);
        let owner = repository.as_ref().filter(|own| own.source == "github").map(|own| own.owner);
        let name = self.name.map_or_else(|| derived_name(owner, &server), Ok)?;
        let texts = [
            self.description.as_ref(),
            server.title.as_ref(),
            server.instructions.as_ref(),
            Some(&name),
        ];
        if Typed::read(&level)?.has_settings() {
            warn("the file is public, so it has no value that was given before `manifest`");
        }
        let inputs = Inputs::new(&level, settings);
        let version = self.crate_version.as_ref().unwrap_or(&server.version);
        let mut manifest = json!({
            "$schema": SCHEMA,
            "name": name,
            "description": texts.into_iter().flatten().find_map(|text| shortened(text)),
            "version": version,
            "packages": [{
                "registryType": "cargo",
                "identifier": self.package.as_ref().unwrap_or(&server.name),
                "version": version,
                "transport": {"type": "stdio"},
                "packageArguments": inputs.arguments(),
                "environmentVariables": inputs.variables()?,
            }],
        });
        if let Some(title) = server.title.as_deref().and_then(shortened) {
            manifest["title"] = title.into();
        }
        if let Some(repository) = repository {
            manifest["repository"] = repository.to_json();
        }
        if self.declared {
            manifest["_declared"] = inputs.declared(client)?;
        } else {
            tell(&format!(
                "The registry looks for `mcp-name: {name}` in the visible text of the crate's README."
            ));
        }
        screen.print_json(&manifest)
    }
}

fn derived_name(owner: Option<&str>, server: &Identity) -> Result<String, Failure> {
    let namespace =
        owner.map_or_else(|| "com.example".to_owned(), |owner| format!("io.github.{owner}"));
    let own = server.name.replace(|c| !is_name_char(c), "-");
    let name = registry_name(&format!("{namespace}/{}", own.trim_matches(['.', '_', '-'])));
    let name = name.map_err(|why| Failure::usage(format!("give `--name`: {why}")))?;
    if owner.is_none() {
        warn(&format!(
            "`{name}` is a placeholder; give `--name`, or a `repository` on GitHub in Cargo.toml"
        ));
    }
    Ok(name)
}

fn registry_name(name: &str) -> Result<String, String> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word.chars().all(is_name_char)
            && word.trim_matches(['.', '_', '-']) == word
    };
    let is_valid = name.split_once('/').is_some_and(|(namespace, own)| {
        is_word(namespace) && !namespace.contains('_') && is_word(own)
    });
    let valid = (is_valid && name.len() <= MAX_NAME_BYTES).then(|| name.to_owned());
    valid.ok_or_else(|| {
        format!("a name is like io.github.OWNER/NAME, with at most {MAX_NAME_BYTES} characters, and each half starts and ends with a letter or digit")
    })
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._-".contains(c)
}

/// On one line, and no longer than the registry allows. `None` if it is blank.
fn shortened(text: &str) -> Option<String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.chars().count() {
        0 => None,
        1..=MAX_TEXT_CHARS => Some(text),
        _ => Some(text.chars().take(MAX_TEXT_CHARS - 1).chain(['…']).collect()),
    }
}
