//! Who may call what, and how often.

mod hooks;
#[cfg(feature = "oauth")]
mod oauth;
mod rate_limit;
mod scopes;

use litemcp::prelude::*;

use crate::support::{Response, Running};

/// A token is the caller's name, and then their scopes.
fn by_token(builder: ServerBuilder) -> ServerBuilder {
    builder.authenticate(|head| {
        let mut words =
            head.bearer_token().ok_or_else(|| ToolError::unauthorized("send a token"))?.split(' ');
        Ok(Caller::new(words.next().unwrap()).with_scopes(words))
    })
}

fn post_as(server: &Running, token: &str, message: Value) -> Response {
    server.post(&[&format!("Authorization: bearer {token}")], message)
}
