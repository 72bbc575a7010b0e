//! An MCP server for notes, with full-text search.

mod access;
mod handlers;
mod queries;
mod shapes;
mod store;

use litemcp::prelude::*;
use litemcp::server::{Call, Next, Output};

pub use crate::access::{READ, Tokens};
use crate::handlers::Notes;
pub use crate::store::Store;

/// Makes `ServerBuilder::auto()` ready to be bound or tested.
pub fn server(builder: ServerBuilder, store: Store, tokens: Tokens) -> ServerBuilder {
    let probed = store.clone();
    builder
        .instructions("Search before you add a note, so that each subject has only one.")
        .legacy_sessions()
        .state(store)
        .transaction(Notes::begin, |notes| notes.db.commit())
        .authenticate(move |head| tokens.identify(head))
        .visible(|caller, item| !item.name().starts_with("admin_") || access::is_admin(caller))
        .around(audit)
        .ready(move || probed.begin()?.search("", u32::MAX, 1).map(drop))
}

/// Logs who has tried to change what, but no value that they sent.
fn audit(call: &Call<'_>, next: Next<'_>) -> Result<Output, ToolError> {
    let result = next.run(call);
    if !call.hints().is_read_only() && !call.has_open_question() && !call.is_replay() {
        let who = call.context().caller().map_or("nobody", Caller::id);
        let outcome = result.as_ref().map_or_else(ToolError::without_values, |_| "ok".to_owned());
        eprintln!("audit: {who} {} {outcome}", call.name());
    }
    result
}
