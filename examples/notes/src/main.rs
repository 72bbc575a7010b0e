//! Notes in `SQLite`: `cargo run -p notes [address] [database file]`.
//!
//! | Variable | Effect |
//! |---|---|
//! | `NOTES_READ_TOKEN`, `NOTES_WRITE_TOKEN`, `NOTES_ADMIN_TOKEN` | a client must send one as its bearer token |
//! | `NOTES_REDIS_URL` | keeps durable calls there, and not in a second file beside the database |
//! | `NOTES_SECRET` | protects sessions and open questions, in place of a secret in the store |
//! | `NOTES_DRAIN_DELAY_MS` | how long it goes on serving after a signal, while `/ready` fails |
//!
//! `/ready` and `/metrics` need no token.

mod prometheus;

use std::env;
use std::error::Error;
use std::time::Duration;

use litemcp::store::{Memory, Redis, Sqlite};
use notes::{Store, Tokens};

fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).unwrap_or_else(|| "127.0.0.1:8080".to_owned());
    let file = env::args().nth(2).unwrap_or_else(|| "notes.db".to_owned());
    let store = Store::open(&file).map_err(|error| format!("cannot open {file}: {error}"))?;
    let tokens = Tokens {
        read: setting("NOTES_READ_TOKEN")?,
        write: setting("NOTES_WRITE_TOKEN")?,
        admin: setting("NOTES_ADMIN_TOKEN")?,
    };

    let builder = prometheus::add_page(notes::server(store, tokens))?;
    let mut builder = match setting("NOTES_REDIS_URL")? {
        Some(url) => builder.store(Redis::connect(url)?),
        None if file == ":memory:" => builder.store(Memory::new()),
        None => builder.store(Sqlite::open(format!("{file}.calls"))?),
    };
    if let Some(secret) = setting("NOTES_SECRET")? {
        builder = builder.request_state_secrets([secret]);
    }
    if let Some(delay) = setting("NOTES_DRAIN_DELAY_MS")? {
        let delay = delay.parse().map_err(|_| "NOTES_DRAIN_DELAY_MS must be a whole number")?;
        builder = builder.drain_delay(Duration::from_millis(delay));
    }
    let logged = builder.on_call(|event| {
        if let Some(cause) = event.error.and_then(Error::source) {
            eprintln!("{} {} failed: {cause:?}", event.method, event.name.unwrap_or_default());
        }
    });
    let server = logged.bind(address)?;
    let handle = server.handle();
    ctrlc::set_handler(move || handle.shutdown())?;
    println!("{}", server.url());
    Ok(server.serve()?)
}

/// A token that is set but unusable must not leave the server open.
fn setting(variable: &str) -> Result<Option<String>, String> {
    match env::var(variable) {
        Err(env::VarError::NotPresent) => Ok(None),
        Ok(value) if !value.trim().is_empty() => Ok(Some(value.trim().to_owned())),
        _ => Err(format!("{variable} is set, but is empty")),
    }
}
