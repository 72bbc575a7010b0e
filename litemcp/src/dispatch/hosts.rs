//! What some hosts keep from their model. No capability says that, so they are known by name.

use super::request::Request;
use crate::protocol::meta;

/// When a reply has a structured value, such a host shows only that, and none of the text blocks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Host {
    pub(crate) hides_text_of_results: bool,
    pub(crate) hides_text_of_errors: bool,
}

const KNOWN: [(&str, Host); 2] = [
    ("claude-code", Host { hides_text_of_results: true, hides_text_of_errors: false }),
    ("codex", Host { hides_text_of_results: true, hides_text_of_errors: true }),
];

impl Host {
    pub(crate) fn of(request: &Request<'_>) -> Self {
        let in_meta =
            request.meta(meta::CLIENT_INFO).and_then(|client| client.get("name")?.as_str());
        let name =
            in_meta.or_else(|| request.inbound.sender.head.as_ref()?.values("user-agent").next());
        let found =
            KNOWN.iter().find(|(start, _)| name.is_some_and(|name| name.starts_with(start)));
        found.map(|(_, host)| *host).unwrap_or_default()
    }
}
