//! What the server says about itself.

use crate::dispatch::request::Request;
use crate::dispatch::settings::Settings;
use crate::dispatch::status::CallStatus;
use crate::handler::Kind;
use crate::json::{Json, JsonWriter};
use crate::jsonrpc::write_reply;
use crate::protocol::{Revision, SUPPORTED_VERSIONS, meta};

pub(crate) fn discover(request: &Request<'_>, out: &mut JsonWriter) -> CallStatus {
    let settings = &request.dispatcher.settings;
    write_reply(request.inbound.id.as_ref(), "result", out, |result| {
        result.member("supportedVersions", SUPPORTED_VERSIONS);
        describe(request, true, result);
        settings.list_cache.write(result);
        result.member("resultType", "complete").key("_meta").object(|extra| {
            write_server_info(settings, extra.key(meta::SERVER_INFO));
        });
    });
    CallStatus::Ok
}

/// The revision that `initialize` settles on.
pub(crate) fn agreed_revision(request: &Request<'_>) -> Revision {
    Revision::agreed_for(request.param("protocolVersion").and_then(Json::as_str))
}

/// These revisions deliver changes only over a stream of their own, which the core does not offer.
pub(crate) fn initialize(
    request: &Request<'_>,
    announces_changes: bool,
    out: &mut JsonWriter,
) -> CallStatus {
    request.succeed(out, |result| {
        result.member("protocolVersion", agreed_revision(request).as_str());
        write_server_info(&request.dispatcher.settings, result.key("serverInfo"));
        describe(request, announces_changes, result);
    })
}

/// With what is only for people, and is too heavy to repeat in every other result.
fn write_server_info(settings: &Settings, out: &mut JsonWriter) {
    out.object(|info| {
        info.member("name", &settings.name).member("version", &settings.version);
        info.optional("title", settings.title.as_ref());
        info.optional("description", settings.description.as_ref());
        info.optional("websiteUrl", settings.website_url.as_ref());
        info.optional("icons", Some(&settings.icons).filter(|icons| !icons.is_empty()));
    });
}

#[cold]
fn describe(request: &Request<'_>, announces_changes: bool, result: &mut JsonWriter) {
    let history = &request.catalog.history;
    result.key("capabilities").object(|capabilities| {
        capabilities.key("logging").raw("{}");
        for kind in Kind::LISTED.into_iter().filter(|&kind| history.offers(kind)) {
            capabilities.key(kind.plural()).object(|capability| {
                capability.member("listChanged", &announces_changes);
                capability
                    .optional("subscribe", (kind == Kind::Resource).then_some(&announces_changes));
            });
        }
        if history.offers(Kind::Resource) || history.offers(Kind::Prompt) {
            capabilities.key("completions").raw("{}");
        }
        let own = request.methods().filter_map(|one| one.capability(request));
        let added =
            request.dispatcher.settings.capabilities.iter().map(|(name, json)| (&**name, &**json));
        let mut extensions = own.map(|name| (name, "{}")).chain(added).peekable();
        if extensions.peek().is_some() {
            capabilities.key("extensions").object(|declared| {
                for (name, settings) in extensions {
                    declared.escaped_key(name).raw(settings);
                }
            });
        }
    });
    result.optional("instructions", request.dispatcher.settings.instructions.as_ref());
}
