//! Notes in `SQLite`, over stdio, over HTTP and on the command line. `--help` shows its settings.
//!
//! ```sh
//! cargo run -p notes -- call add_note title=Tea body='Buy oolong.'
//! cargo run -p notes -- --database ~/notes.db install claude-code
//! cargo run -p notes -- --database notes.db http 8080
//! ```
//!
//! `/ready` and `/metrics` need no token.

mod prometheus;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use litemcp::ServerBuilder;
use litemcp::store::{Memory, Redis, Sqlite};
use litemcp_cli::Secret;
use notes::{Store, Tokens};

/// Keeps notes for an agent.
#[derive(clap::Args)]
struct Settings {
    /// Where the notes are
    #[arg(long, value_name = "FILE", default_value = "notes.db")]
    database: PathBuf,
    #[command(flatten)]
    tokens: Tokens,
    /// Keep durable calls there, and not in a second file beside the database
    #[arg(long, env = "NOTES_REDIS_URL")]
    redis_url: Option<Secret>,
    /// Protects sessions and open questions, in place of a secret in the store
    #[arg(long, env = "NOTES_SECRET")]
    secret: Option<Secret>,
    /// How long to go on serving after a signal, while `/ready` fails
    #[arg(long, env = "NOTES_DRAIN_DELAY_MS")]
    drain_delay_ms: Option<u64>,
}

fn main() -> ExitCode {
    litemcp_cli::run_with(ServerBuilder::auto(), configure)
}

fn configure(builder: ServerBuilder, settings: Settings) -> Result<ServerBuilder, Box<dyn Error>> {
    let file = &settings.database;
    let store =
        Store::open(file).map_err(|error| format!("cannot open {}: {error}", file.display()))?;
    let skills = litemcp_skills::embed!("skills")?.scopes([notes::READ]);
    let builder =
        prometheus::add_page(notes::server(builder, store, settings.tokens).extension(skills))?;
    let mut builder = match settings.redis_url {
        Some(url) => builder.store(Redis::connect(url.expose())?),
        None if file.as_os_str() == ":memory:" => builder.store(Memory::new()),
        None => {
            let mut calls = settings.database.into_os_string();
            calls.push(".calls");
            builder.store(Sqlite::open(calls)?)
        }
    };
    if let Some(secret) = settings.secret {
        builder = builder.request_state_secrets([secret.expose().trim()]);
    }
    Ok(builder.drain_delay(Duration::from_millis(settings.drain_delay_ms.unwrap_or(0))))
}
