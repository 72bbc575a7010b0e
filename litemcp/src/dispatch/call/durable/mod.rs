//! Tasks and retry-safe tools: calls whose outcome is recorded, and can be delivered again.

mod address;
mod recorded;
mod replay;
mod start;
mod task;
mod view;
mod visit;

use serde_json::json;

pub(in crate::dispatch) use self::task::Task;
pub(super) use self::visit::call;
use crate::dispatch::request::Request;
use crate::jsonrpc::RpcError;
use crate::protocol::TASKS_EXTENSION;

/// Fails unless the request declares the tasks extension.
pub(in crate::dispatch) fn demand_extension(request: &Request<'_>) -> Result<(), RpcError> {
    let declared =
        request.capabilities().and_then(|all| all.get("extensions")?.field(TASKS_EXTENSION));
    declared.map(drop).ok_or_else(|| {
        RpcError::missing_capabilities(&json!({"extensions": {TASKS_EXTENSION: {}}}))
    })
}
