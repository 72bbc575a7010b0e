//! `stdio` and `http`: serve until told to stop.

use std::io::{self, Write};
use std::sync::mpsc;

use litemcp::ServerBuilder;

use crate::failure::Failure;
use crate::signals::on_each_signal;

/// Further signals change nothing: Claude Code sends two within 0.1 s, and a write must not be cut short for that.
pub(crate) fn stdio(builder: ServerBuilder) -> Result<(), Failure> {
    let (signal, signals) = mpsc::channel();
    // A program that takes `Command` as a subcommand may have a handler of its own, and Windows allows only one.
    match on_each_signal(move || _ = signal.send(())) {
        Ok(()) => Ok(litemcp_stdio::serve_until(builder, move || _ = signals.recv())?),
        Err(_) => Ok(litemcp_stdio::serve(builder)?),
    }
}

pub(crate) fn http(builder: ServerBuilder, address: &str) -> Result<(), Failure> {
    let server = match address.parse::<u16>() {
        Ok(port) => builder.bind(("127.0.0.1", port)),
        Err(_) => builder.bind(address),
    }?;
    let (handle, mut is_draining) = (server.handle(), false);
    on_each_signal(move || {
        // Whoever asks twice will not wait for the drain.
        if std::mem::replace(&mut is_draining, true) {
            std::process::exit(1);
        }
        handle.shutdown();
    })?;
    // The server runs even if nobody reads this.
    let _ = writeln!(io::stdout(), "{}", server.url());
    Ok(server.serve()?)
}
