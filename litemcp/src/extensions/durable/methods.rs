//! The methods of the tasks extension. Polling is not counted against the rate limit.

use serde_json::json;

use super::followers::Follower;
use super::{DurableCalls, Task};
use crate::dispatch::{CallStatus, Methods, Request, Topic, headers};
use crate::error::Failure;
use crate::json::JsonWriter;
use crate::jsonrpc::{RpcError, object_at, string_at};
use crate::protocol::TASKS_EXTENSION;

impl Methods for DurableCalls {
    fn capability(&self, request: &Request<'_>) -> Option<&'static str> {
        (request.inbound.method != "initialize").then_some(TASKS_EXTENSION)
    }

    fn serve(
        &self,
        request: &Request<'_>,
        out: &mut JsonWriter,
    ) -> Result<Option<CallStatus>, Failure> {
        let inbound = request.inbound;
        let Some(action @ ("get" | "update" | "cancel")) = inbound.method.strip_prefix("tasks/")
        else {
            return Ok(None);
        };
        if inbound.id.is_none() || inbound.negotiated.is_older() {
            return Ok(None);
        }
        let id = string_at(request.params, "taskId");
        id.iter().try_for_each(|id| headers::check_name(inbound, id))?;
        demand_extension(request)?;
        let id = id?;
        match action {
            "get" => {
                let task = Task::get(request, id)?.deliver(request)?;
                return Ok(Some(request.succeed(out, |result| task.write(result))));
            }
            "update" => {
                let responses = object_at(request.params, "inputResponses")?.ok_or_else(|| {
                    RpcError::invalid_params("`inputResponses` is required, as an object")
                })?;
                Task::update(request, id, responses)?;
            }
            _ => Task::cancel(request, id)?,
        }
        Ok(Some(request.succeed(out, |_| {})))
    }

    fn listen(&self, request: &Request<'_>) -> Result<Option<Box<dyn Topic>>, Failure> {
        let ids = request.param("notifications").and_then(|filter| filter.field("taskIds"));
        let Some(ids) = ids else { return Ok(None) };
        demand_extension(request)?;
        Ok(Some(Box::new(Follower::new(request, ids)?)))
    }
}

/// Fails unless the request declares the tasks extension.
pub(super) fn demand_extension(request: &Request<'_>) -> Result<(), RpcError> {
    let declared =
        request.capabilities().and_then(|all| all.get("extensions")?.field(TASKS_EXTENSION));
    declared.map(drop).ok_or_else(|| {
        RpcError::missing_capabilities(&json!({"extensions": {TASKS_EXTENSION: {}}}))
    })
}
