//! A REST API as tools. The README beside `Cargo.toml` is its manual.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use litemcp::prelude::*;
use litemcp_cli::Secret;
use openapi::{Api, Description, Selection};

/// More than this many tools fill a model's context.
const MANY_TOOLS: usize = 100;

/// Serves a REST API as tools.
#[derive(clap::Args)]
struct Settings {
    /// The API's description, in JSON or YAML
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    /// Where the API is, in place of the server that the description names
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// What the API is sent as its credential, such as `Bearer ..`
    #[arg(long, env = "API_AUTHORIZATION")]
    authorization: Option<Secret>,
    /// The header that carries it
    #[arg(long, value_name = "NAME", default_value = "Authorization")]
    auth_header: String,
    #[command(flatten)]
    selection: Selection,
}

fn main() -> ExitCode {
    litemcp_cli::run_with(ServerBuilder::new("openapi", env!("CARGO_PKG_VERSION")), configure)
}

fn configure(builder: ServerBuilder, settings: Settings) -> Result<ServerBuilder, Box<dyn Error>> {
    // Whoever sets it believes that the server is guarded.
    if std::env::var_os("OPENAPI_TOKEN").is_some() {
        return Err("OPENAPI_TOKEN guards nothing; set MCP_BEARER_TOKEN in its place".into());
    }
    let credential = settings.authorization.map(|secret| {
        let value = secret.expose().trim();
        // An API's error may quote the token without the word `Bearer`.
        drop(value.split_once(' ').map(|(_, token)| Secret::new(token)));
        (settings.auth_header, value.to_owned())
    });
    let api = Api::new(settings.base_url, credential)?;
    let description = Description::read(&settings.file)?;
    if let Some(path) = api.dropped_path(&description) {
        eprintln!(
            "the description's own URL ends in {path}; add that to --base-url if your API has it too"
        );
    }
    let (tools, left_out) = openapi::tools(&description, &api, &settings.selection);
    for reason in left_out {
        eprintln!("left out {reason}");
    }
    if tools.is_empty() {
        let tags = description.tags().join(", ");
        return Err(format!("no operation is left to serve; the API's tags are: {tags}").into());
    }
    if tools.len() > MANY_TOOLS {
        eprintln!(
            "{} operations are too many for most models; choose with --tag, --method, --tools or --read-only",
            tools.len()
        );
    }
    Ok(tools.into_iter().fold(openapi::named(builder, &description), ServerBuilder::register))
}
