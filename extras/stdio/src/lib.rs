//! Serves a [`litemcp`] server on standard input and output, for a host that starts it as a command.
//!
//! ```no_run
//! use litemcp::prelude::*;
//!
//! /// Add two numbers.
//! #[tool(read_only)]
//! fn add(a: f64, b: f64) -> f64 {
//!     a + b
//! }
//!
//! fn main() -> std::io::Result<()> {
//!     litemcp_stdio::serve(ServerBuilder::auto())
//! }
//! ```
//!
//! It has no features of its own. Questions and tasks work when their features of `litemcp` are on.

#![deny(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod background;
mod blocking;
mod connection;
mod drain;
mod input;
mod output;
mod relay;
#[cfg_attr(windows, path = "streams/windows.rs")]
#[cfg_attr(not(windows), path = "streams/unix.rs")]
mod streams;
mod turns;

use std::fs::File;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use litemcp::ServerBuilder;

use crate::connection::Connection;

/// Answers the messages on standard input until it ends. Requests run side by side.
///
/// - The protocol gets both streams to itself, for the rest of the process. What a handler or a child
///   process prints goes to standard error, and they read an empty input. No print waits for a host
///   that does not read standard error.
/// - Each message is from the [`local_caller`](ServerBuilder::local_caller).
/// - A line can have [`max_body_bytes`](ServerBuilder::max_body_bytes).
/// - At the end of input, what was read is served, for up to [`drain_timeout`](ServerBuilder::drain_timeout).
///   If the host has closed the output, the calls are [cancelled](litemcp::ServerCore::cancel_calls) at once.
///   Either way, a handler that may write is waited for.
pub fn serve(builder: ServerBuilder) -> io::Result<()> {
    open_for_this_thread(builder)?.serve()
}

/// Like [`serve`], but it also ends when `interruption` returns, which runs on a thread of its own. Use it to
/// wait for a signal.
///
/// The calls are then [cancelled](litemcp::ServerCore::cancel_calls) at once, since hosts kill a server soon
/// after they signal it. A handler that may write is still waited for.
///
/// ```no_run
/// use litemcp::prelude::*;
///
/// let (stop, stopped) = std::sync::mpsc::channel::<()>();
/// // Give `stop` to a signal handler, such as that of the crate `ctrlc`.
/// litemcp_stdio::serve_until(ServerBuilder::auto(), move || _ = stopped.recv())?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn serve_until(
    builder: ServerBuilder,
    interruption: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    let connection = open_for_this_thread(builder)?;
    let wire = Arc::clone(&connection.wire);
    thread::Builder::new().name("litemcp".to_owned()).spawn(move || {
        interruption();
        wire.interrupt();
    })?;
    connection.serve()
}

fn open_for_this_thread(builder: ServerBuilder) -> io::Result<Connection> {
    let server = builder.build_local()?;
    server.check_may_block()?;
    Connection::open(server)
}

/// Like [`serve`], but it does not block an async runtime. When `stop` is ready, it ends as it does at the end of input.
///
/// ```no_run
/// use litemcp::prelude::*;
///
/// #[tokio::main]
/// async fn main() -> std::io::Result<()> {
///     litemcp_stdio::serve_async(ServerBuilder::auto(), tokio::signal::ctrl_c()).await
/// }
/// ```
pub async fn serve_async(builder: ServerBuilder, stop: impl Future) -> io::Result<()> {
    background::serve(Connection::open(builder.build_local()?)?, stop).await
}

/// Gives the real standard output. From then on, what is printed goes to standard error.
pub fn take_stdout() -> io::Result<File> {
    static TAKEN: Mutex<Option<File>> = Mutex::new(None);
    match &mut *lock(&TAKEN) {
        Some(file) => file.try_clone(),
        taken => taken.insert(streams::take_output()?).try_clone(),
    }
}

/// Gives `copy` all that the program and its children print, in pieces of any size, until the result is dropped.
///
/// What is printed also goes to standard error. Call it once, and before serving. `copy` must not print.
pub fn copy_prints(copy: impl Fn(&[u8]) + Send + Sync + 'static) -> io::Result<impl Send> {
    take_stdout()?;
    let mut diversion = relay::divert(Some(Box::new(copy)))?;
    diversion.start()?;
    Ok(diversion)
}

/// No lock is held while a handler runs, so poisoning says nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait_while<'g, T>(
    signal: &Condvar,
    guard: MutexGuard<'g, T>,
    timeout: Duration,
    must_wait: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'g, T> {
    signal.wait_timeout_while(guard, timeout, must_wait).unwrap_or_else(PoisonError::into_inner).0
}
