//! Who may read, and who may write.

use litemcp::http::RequestHead;
use litemcp::prelude::*;
use litemcp_cli::Secret;
use subtle::ConstantTimeEq;

/// The scope of those who may read notes.
pub const READ: &str = "notes:read";
pub(crate) const WRITE: &str = "notes:write";
const ADMIN: &str = "admin";

pub(crate) fn is_admin(caller: Option<&Caller>) -> bool {
    caller.is_some_and(|caller| caller.id() == ADMIN)
}

// With none of these, every client on this machine may read and write.
#[derive(clap::Args, Debug, Default)]
#[expect(missing_docs, reason = "clap would show a doc comment as the program's own")]
pub struct Tokens {
    /// The bearer token of HTTP clients that may read
    #[arg(long = "read-token", env = "NOTES_READ_TOKEN")]
    read: Option<Secret>,
    /// That of clients that may also write
    #[arg(long = "write-token", env = "NOTES_WRITE_TOKEN")]
    write: Option<Secret>,
    /// That of clients that also see the tools for admins
    #[arg(long = "admin-token", env = "NOTES_ADMIN_TOKEN")]
    admin: Option<Secret>,
}

impl Tokens {
    pub(crate) fn identify(&self, head: &RequestHead) -> Result<Caller, ToolError> {
        let holds = |token: &Option<Secret>| {
            let pair = token.as_ref().zip(head.bearer_token());
            pair.is_some_and(|(token, sent)| {
                token.expose().trim().as_bytes().ct_eq(sent.as_bytes()).into()
            })
        };
        let is_open = [&self.read, &self.write, &self.admin].iter().all(|token| token.is_none())
            && head.peer().is_some_and(|peer| peer.ip().to_canonical().is_loopback());
        if holds(&self.admin) {
            Ok(Caller::new(ADMIN).with_scopes([READ, WRITE]))
        } else if holds(&self.write) || is_open {
            Ok(Caller::new("writer").with_scopes([READ, WRITE]))
        } else if holds(&self.read) {
            Ok(Caller::new("reader").with_scopes([READ]))
        } else {
            Err(ToolError::unauthorized("send a valid token as `Authorization: Bearer <token>`"))
        }
    }
}
