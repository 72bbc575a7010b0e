//! `stdio` and `http`: serve until told to stop.

use std::io::{self, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::mpsc;

use clap::Args;
use litemcp::server::Caller;
use litemcp::{ServerBuilder, ToolError};
use subtle::ConstantTimeEq;

use crate::failure::Failure;
use crate::screen::Screen;
use crate::secret::{BEARER_VARIABLE, Secret};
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

#[derive(Args, Clone)]
pub(crate) struct Http {
    /// As host:port, or only a port on 127.0.0.1
    #[arg(default_value = "127.0.0.1:8080")]
    address: String,
    /// Serve only clients that send this token
    #[arg(long, env = BEARER_VARIABLE, hide_env_values = true, value_name = "TOKEN")]
    bearer_token: Option<Secret>,
    /// Serve anyone who can reach an address that is not loopback
    #[arg(long)]
    allow_anyone: bool,
}

impl Http {
    /// `screen` is present if standard output has been taken.
    pub(crate) fn serve(
        self,
        builder: ServerBuilder,
        screen: Option<&Screen>,
    ) -> Result<(), Failure> {
        let addresses: Vec<SocketAddr> = match self.address.parse::<u16>() {
            Ok(port) => ("127.0.0.1", port).to_socket_addrs(),
            Err(_) => self.address.to_socket_addrs(),
        }
        .map_err(|why| Failure::new(format!("`{}` is no address: {why}", self.address)))?
        .collect();
        let is_loopback = addresses.iter().all(|one| one.ip().to_canonical().is_loopback());
        let server = self.guard(builder, is_loopback)?.bind(&*addresses)?;
        let (handle, mut is_draining) = (server.handle(), false);
        on_each_signal(move || {
            // Whoever asks twice will not wait for the drain.
            if std::mem::replace(&mut is_draining, true) {
                std::process::exit(1);
            }
            handle.shutdown();
        })?;
        // The server runs even if nobody reads this.
        match screen {
            Some(screen) => _ = screen.print_text(&server.url()),
            None => _ = writeln!(io::stdout(), "{}", server.url()),
        }
        Ok(server.serve()?)
    }

    fn guard(self, builder: ServerBuilder, is_loopback: bool) -> Result<ServerBuilder, Failure> {
        match self.bearer_token {
            Some(_) if builder.authenticates() => Err(Failure::usage(
                "this server identifies its callers itself, so it takes no `--bearer-token` or MCP_BEARER_TOKEN",
            )),
            Some(token) => Ok(builder.authenticate(move |head| {
                let sent = head.bearer_token().unwrap_or_default();
                if sent.as_bytes().ct_eq(token.expose().trim().as_bytes()).into() {
                    Ok(Caller::new("bearer"))
                } else {
                    Err(ToolError::unauthorized(
                        "send the token as `Authorization: Bearer <token>`",
                    ))
                }
            })),
            None if is_loopback || self.allow_anyone || builder.authenticates() => Ok(builder),
            None => Err(Failure::usage(format!(
                "anyone who can reach {} could use every tool; set MCP_BEARER_TOKEN to a token that clients \
                 must send, or add `--allow-anyone`",
                self.address
            ))),
        }
    }
}
