//! The session of an older client, all of which is in its id.
//!
//! An id is its version, `v1.`, and then the JSON of [`Contents`], encrypted as request state is. It is
//! bound to the JSON `["session", server, caller]`, and does not expire.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Capability, Seal, random_name};
use crate::access::Caller;
use crate::error::ToolError;
use crate::json::{Document, Json, to_text};
use crate::protocol::{Revision, View};

const VERSION: &str = "v1.";

pub(crate) struct Session {
    /// What its records and signals go by. Unlike the id, it proves nothing.
    pub(crate) name: String,
    /// Whose share of the store its records take.
    pub(crate) owner: Option<String>,
    pub(crate) revision: Revision,
    pub(crate) answerable: Vec<Capability>,
    pub(crate) shows_views: bool,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    name: String,
    revision: String,
    /// As a client declares them, but only those that the server has a use for.
    capabilities: Value,
}

impl Session {
    /// The id of a new session.
    pub(crate) fn issue(
        seal: &Seal,
        (server, caller): (&str, Option<&Caller>),
        revision: Revision,
        declared: Option<Json<'_>>,
    ) -> Result<String, ToolError> {
        let mut answerable = declared.map(Capability::declared_in).unwrap_or_default();
        answerable.retain(|one| match one {
            Capability::Form => revision != Revision::March2025,
            Capability::Url => revision == Revision::November2025,
            Capability::Sampling | Capability::Roots => true,
        });
        let mut capabilities = Capability::declare(&answerable);
        if declared.is_some_and(View::is_declared_in) {
            capabilities["extensions"] = json!({View::EXTENSION: {}});
        }
        let contents =
            Contents { name: random_name()?, revision: revision.as_str().to_owned(), capabilities };
        Ok([VERSION, &seal.encrypt(to_text(&contents).as_bytes(), &binding(server, caller))?]
            .concat())
    }

    pub(crate) fn open(
        seal: &Seal,
        (server, caller): (&str, Option<&Caller>),
        id: &str,
    ) -> Option<Self> {
        let (plain, _) = seal.decrypt(id.strip_prefix(VERSION)?, &binding(server, caller))?;
        let Contents { name, revision, capabilities } = serde_json::from_slice(&plain).ok()?;
        let capabilities = Document::from_value(&capabilities).ok()?;
        let answerable = Capability::declared_in(capabilities.root());
        let shows_views = View::is_declared_in(capabilities.root());
        let owner = caller.map(Caller::quota_key);
        Some(Self { name, owner, revision: Revision::parse(&revision)?, answerable, shows_views })
    }
}

fn binding(server: &str, caller: Option<&Caller>) -> Vec<u8> {
    to_text(&("session", server, caller.map(Caller::identity))).into_bytes()
}
