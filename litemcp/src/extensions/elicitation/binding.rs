//! Binds what a call has stored to the headers that its code has read.
//!
//! A program may take its user or its tenant from a header, without telling the server. So what outlives a
//! request goes only to requests that agree in those headers. One that does not agree is refused, and never
//! run anew, since it may be a retry with a refreshed token.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::digest;
use crate::access::Caller;
use crate::error::ToolError;
use crate::handler::Sender;
use crate::protocol::reads::CREDENTIALS;
use crate::text::quoted;

/// These headers describe one message, and name nobody.
const OF_THE_MESSAGE: [&str; 13] = [
    "accept",
    "accept-encoding",
    "baggage",
    "connection",
    "content-length",
    "content-type",
    "mcp-method",
    "mcp-name",
    "mcp-protocol-version",
    "mcp-session-id",
    "traceparent",
    "tracestate",
    "transfer-encoding",
];
/// So do those with these ends, such as `x-request-id` and `x-amzn-trace-id`.
const IDS_OF_THE_MESSAGE: [&str; 3] = ["correlation-id", "request-id", "trace-id"];

/// The digest of each header's values, by its name.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Binding(BTreeMap<String, String>);

impl Binding {
    /// Starts to note the headers that are read. With a tenant, the program has told all of its caller.
    pub(crate) fn watch(sender: &Sender) {
        if sender.caller.as_ref().and_then(Caller::tenant).is_none() {
            sender.head.as_ref().inspect(|head| head.reads.start());
        }
    }

    /// Adds those that have been read so far.
    pub(crate) fn extend(&mut self, sender: &Sender) {
        let Some(head) = &sender.head else { return };
        for name in head.reads.names() {
            // `authenticate` has turned a credential into the caller already.
            let is_checked = sender.caller.is_some() && CREDENTIALS.contains(&&*name);
            if !is_checked && !is_of_the_message(&name) {
                let values = digest(&head.read_of(&name));
                self.0.entry(name).or_insert(values);
            }
        }
    }

    pub(crate) fn check(&self, sender: &Sender) -> Result<(), ToolError> {
        let differs = |(name, known): &(&String, &String)| {
            let values = sender.head.as_ref().map(|head| head.read_of(name));
            digest(&values.unwrap_or_default()) != **known
        };
        self.0.iter().find(differs).map_or(Ok(()), |(name, _)| {
            Err(ToolError::internal(format!(
                "this continues or repeats a call that came with another {} header, so nothing was run or \
                 delivered. The server's author must read that header in `authenticate`: into `Caller::new` \
                 if it names the user, `with_tenant` if it names the tenant, and otherwise `with_data`",
                quoted(name)
            )))
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn is_of_the_message(name: &str) -> bool {
    // A mirror repeats an argument, and a call is bound to those anyway.
    OF_THE_MESSAGE.contains(&name)
        || name.starts_with("mcp-param-")
        || IDS_OF_THE_MESSAGE.iter().any(|end| name.ends_with(end))
}
