//! What the server says about itself.

use serde_json::{Value, json};

use super::message::Call;
use super::reply::Done;
use super::{Dispatcher, Settings};
use crate::definition::Kind;
use crate::json::{Json, Writer};
use crate::protocol::{Revision, SUPPORTED_VERSIONS};

pub(super) fn identity(settings: &Settings) -> Vec<u8> {
    let mut out = Vec::new();
    out.raw(r#"{"name":"#)
        .value(&settings.name)
        .raw(r#","version":"#)
        .value(&settings.version)
        .raw("}");
    out
}

impl Dispatcher {
    pub(super) fn discover(&self, out: &mut Vec<u8>) -> Done {
        out.raw(r#""supportedVersions":"#).value(SUPPORTED_VERSIONS).raw(",");
        self.describe(true, out);
        self.settings.list_cache.write(out);
        Done::Discovered
    }

    pub(super) fn initialize(&self, call: &Call<'_>, out: &mut Vec<u8>) -> Done {
        let asked = call.param("protocolVersion").and_then(Json::as_str).and_then(Revision::parse);
        let revision =
            asked.filter(|asked| asked.has_handshake()).unwrap_or(Revision::NEWEST_WITH_HANDSHAKE);
        out.raw(r#""protocolVersion":"#).value(revision.as_str());
        out.raw(r#","serverInfo":"#).value(&self.full_identity()).raw(",");
        // These revisions deliver changes over a session's stream, and there is no session.
        self.describe(false, out);
        Done::Complete
    }

    /// With the title and icons, which are too heavy to repeat in every result.
    pub(super) fn full_identity(&self) -> Value {
        let Settings { name, version, title, icons, .. } = &self.settings;
        let mut identity = json!({"name": name, "version": version});
        if let Some(title) = title {
            identity["title"] = json!(title);
        }
        if !icons.is_empty() {
            identity["icons"] = json!(icons);
        }
        identity
    }

    fn describe(&self, announces_changes: bool, out: &mut Vec<u8>) {
        let history = self.catalog.shelves().history;
        let mut capabilities = json!({"logging": {}});
        for (kind, name) in
            [(Kind::Tool, "tools"), (Kind::Resource, "resources"), (Kind::Prompt, "prompts")]
        {
            if history.offers(kind) {
                capabilities[name] = json!({"listChanged": announces_changes});
            }
        }
        if history.offers(Kind::Resource) {
            capabilities["resources"]["subscribe"] = announces_changes.into();
        }
        if history.offers(Kind::Resource) || history.offers(Kind::Prompt) {
            capabilities["completions"] = json!({});
        }
        out.raw(r#""capabilities":"#).value(&capabilities).raw(",");
        if let Some(instructions) = &self.settings.instructions {
            out.raw(r#""instructions":"#).value(instructions).raw(",");
        }
    }
}
