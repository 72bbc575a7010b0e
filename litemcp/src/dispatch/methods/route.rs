use super::{discover, list, listen};
use crate::dispatch::call::call;
use crate::dispatch::inbound::Inbound;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::Failure;
use crate::handler::Kind;
use crate::json::JsonWriter;
use crate::jsonrpc::{METHOD_NOT_FOUND, RpcError, write_reply};
use crate::text::quoted;

/// A kind or an extension that the server uses serves its own methods first.
pub(crate) fn route(request: Request<'_>, out: &mut JsonWriter) -> Result<CallStatus, Failure> {
    let (inbound, catalog) = (request.inbound, &*request.catalog);
    for extension in request.methods() {
        if let Some(status) = extension.serve(&request, out)? {
            return Ok(status);
        }
    }
    if inbound.id.is_none() {
        return Ok(notice(inbound));
    }
    let older = inbound.negotiated.is_older();
    // Older hosts ask for lists that were never announced, and take an error for a broken server.
    let offers = |kind| older || catalog.history.offers(kind);
    match &*inbound.method {
        "tools/call" => call(Kind::Tool, &request, out),
        "resources/read" => call(Kind::Resource, &request, out),
        "prompts/get" => call(Kind::Prompt, &request, out),
        "tools/list" if offers(Kind::Tool) => list::entries(&request, "tools", &catalog.tools, out),
        "prompts/list" if offers(Kind::Prompt) => {
            list::entries(&request, "prompts", &catalog.prompts, out)
        }
        "resources/list" if offers(Kind::Resource) => {
            list::entries(&request, "resources", &catalog.resources, out)
        }
        "resources/templates/list" if offers(Kind::Resource) => {
            list::entries(&request, "resourceTemplates", &catalog.templates, out)
        }
        "completion/complete" if older => {
            Err(RpcError::invalid_params("this server has no prompt and no resource").into())
        }
        "server/discover" => Ok(discover::discover(&request, out)),
        "subscriptions/listen" if !older => listen::listen(request),
        "initialize" if older => Ok(discover::initialize(&request, false, out)),
        // The core cannot remember the level; `legacy_log_level` stands in.
        "ping" | "logging/setLevel" if older => Ok(empty_result(inbound, out)),
        method
            if catalog.get(Kind::Method, method).is_some_and(|entry| request.exists()(entry)) =>
        {
            call(Kind::Method, &request, out)
        }
        method => {
            Err(RpcError::new(METHOD_NOT_FOUND, format!("unknown method {}", quoted(method)))
                .into())
        }
    }
}

/// Exactly `{}`: older clients reject anything more.
pub(crate) fn empty_result(inbound: &Inbound<'_>, out: &mut JsonWriter) -> CallStatus {
    write_reply(inbound.id.as_ref(), "result", out, |_| {});
    CallStatus::Ok
}

/// Takes note of a message without an id.
fn notice(inbound: &Inbound<'_>) -> CallStatus {
    if let Some("initialized" | "cancelled" | "progress" | "roots/list_changed") =
        inbound.method.strip_prefix("notifications/")
    {
        return CallStatus::Ok;
    }
    CallStatus::Ignored
}
