//! The session of an older client, all of which is in its id.
//!
//! An id is its version, `v1.`, and then the JSON of [`Contents`], encrypted as request state is. It is
//! bound to the JSON `["session", server, caller]`, and does not expire.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::access::Caller;
use crate::dispatch::methods::discover::agreed_revision;
use crate::dispatch::{Dispatcher, Request};
use crate::error::ToolError;
use crate::extensions::elicitation::{Capability, Seal, random_name};
use crate::extensions::store::Storage;
use crate::json::{Document, to_text};
use crate::protocol::{Revision, View};

const VERSION: &str = "v1.";

pub(crate) struct OpenSession {
    /// What its records and signals go by. Unlike the id, it proves nothing.
    pub(crate) name: String,
    /// Whose share of the store its records take.
    pub(crate) owner: Option<String>,
    pub(crate) revision: Revision,
    pub(crate) capabilities: Document<'static>,
    pub(crate) storage: Arc<Storage>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    name: String,
    revision: String,
    /// As a client declares them, but only those that the server has a use for.
    capabilities: Value,
}

impl OpenSession {
    /// The id of a new session, for an `initialize` request.
    pub(crate) fn issue(request: &Request<'_>) -> Result<String, ToolError> {
        let (revision, declared) = (agreed_revision(request), request.param("capabilities"));
        let mut answerable = declared.map(Capability::declared_in).unwrap_or_default();
        answerable.retain(|one| match one {
            Capability::Form => !revision.is_before(Revision::June2025),
            Capability::Url => revision == Revision::November2025,
            Capability::Sampling | Capability::Roots => true,
        });
        let mut capabilities = Capability::declare(&answerable);
        if declared.is_some_and(View::is_declared_in) {
            capabilities["extensions"] = json!({View::EXTENSION: {}});
        }
        let contents =
            Contents { name: random_name()?, revision: revision.as_str().to_owned(), capabilities };
        let binding = binding(request.dispatcher, request.inbound.caller());
        let sealed =
            Seal::of(request.dispatcher).encrypt(to_text(&contents).as_bytes(), &binding)?;
        Ok([VERSION, &sealed].concat())
    }

    /// `None` for an id that was not made for this server and caller.
    pub(crate) fn open(dispatcher: &Dispatcher, id: &str, caller: Option<&Caller>) -> Option<Self> {
        let (plain, _) = Seal::of(dispatcher)
            .decrypt(id.strip_prefix(VERSION)?, &binding(dispatcher, caller))?;
        let Contents { name, revision, capabilities } = serde_json::from_slice(&plain).ok()?;
        Some(Self {
            name,
            owner: caller.map(Caller::quota_key),
            revision: Revision::parse(&revision)?,
            capabilities: Document::from_value(&capabilities).ok()?,
            storage: Arc::clone(Storage::of(dispatcher)),
        })
    }
}

fn binding(dispatcher: &Dispatcher, caller: Option<&Caller>) -> Vec<u8> {
    to_text(&("session", &dispatcher.settings.name, caller.map(Caller::identity))).into_bytes()
}
