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
use crate::protocol::reads::EXTENSIONS;
use crate::text::quoted;

/// These headers describe one message, and name nobody.
const OF_THE_MESSAGE: &str = "accept accept-encoding b3 baggage cf-ray connection content-length content-type date \
    mcp-method mcp-name mcp-protocol-version mcp-session-id transfer-encoding x-request-start";
/// So do those that have one of these in their name. A mirror repeats an argument, and a call is bound to those anyway.
const PARTS_OF_THE_MESSAGE: &str =
    "correlation-id mcp-param- request-id trace x-b3- x-datadog- x-envoy-attempt";
/// These describe the way of a request. They count only where they are read by name.
const OF_THE_WAY: &str = "cf-connecting-ip forwarded user-agent via x-forwarded-for x-real-ip";

/// The digest of each header's values, by its name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Binding(BTreeMap<String, String>);

impl Binding {
    /// Starts to note the headers that are read.
    pub(crate) fn watch(sender: &Sender) {
        sender.head.as_ref().inspect(|head| head.reads.start());
    }

    /// Adds those that have been read so far. With a tenant, the program has told all of its caller.
    pub(crate) fn extend(&mut self, sender: &Sender) {
        let caller = sender.caller.as_ref();
        let Some(head) = sender.head.as_ref().filter(|_| caller.and_then(Caller::tenant).is_none())
        else {
            return;
        };
        let authenticated_by = head.reads.of_authentication();
        let mut names = head.reads.names();
        // Data of a caller without a tenant may be that tenant.
        if caller.is_some_and(Caller::has_data) {
            names.extend_from_slice(authenticated_by);
        }
        if names.iter().any(|name| name == EXTENSIONS) {
            let all =
                head.header_names().chain(["authorization", "cookie"]).map(str::to_ascii_lowercase);
            names.extend(all.filter(|name| !OF_THE_WAY.split(' ').any(|own| own == name)));
        }
        let has_read =
            |name: &str| authenticated_by.iter().any(|own| own == name || own == EXTENSIONS);
        for name in names {
            // A credential may be refreshed, and `authenticate` has turned it into the caller already.
            let is_checked = caller.is_some()
                && (name == "authorization" || (name == "cookie" && has_read(&name)));
            if !is_checked && name != EXTENSIONS && !is_of_the_message(&name) {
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
                 delivered. The server's author must read that header in `authenticate`, and say who \
                 is calling with `Caller::new` and `with_tenant`. A caller with a tenant is bound to no header",
                quoted(name)
            )))
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn is_of_the_message(name: &str) -> bool {
    OF_THE_MESSAGE.split(' ').any(|own| own == name)
        || PARTS_OF_THE_MESSAGE.split(' ').any(|part| name.contains(part))
}
