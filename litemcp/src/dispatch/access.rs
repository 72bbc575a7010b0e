//! Decides whether the sender of a request may use a handler now.

use super::request::Request;
use crate::access::{CallInfo, Identity};
use crate::catalog::Entry;
use crate::error::{Failure, ToolError};
use crate::threads::catch;

/// Counts one call against the sender's rate limit.
pub(crate) fn charge(request: &Request<'_>) -> Result<(), ToolError> {
    let Some(limit) = &request.dispatcher.settings.rate_limit else { return Ok(()) };
    let inbound = request.inbound;
    let address =
        || Identity::Address(inbound.sender.head.as_ref().and_then(|head| Some(head.peer()?.ip())));
    limit.charge(inbound.caller().map_or_else(address, Identity::Caller), inbound.started)
}

/// `uri` is the one that the client has named, if it has named a resource.
pub(crate) fn authorize(
    request: &Request<'_>,
    entry: &Entry,
    uri: Option<&str>,
) -> Result<(), Failure> {
    let caller = request.inbound.caller();
    if !entry.is_open_to(caller) {
        return Err(Failure::MissingScopes(entry.definition.options.scopes.clone()));
    }
    if entry.definition.options.is_list {
        return Ok(());
    }
    for authorizer in &request.dispatcher.settings.authorizers {
        let info = CallInfo { method: &request.inbound.method, item: entry.item(), uri, caller };
        catch(|| authorizer(&info))??;
    }
    Ok(())
}
