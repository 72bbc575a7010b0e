//! `tasks/get`, `tasks/update` and `tasks/cancel`. Polling is not counted against the rate limit.

use crate::dispatch::call::{Task, demand_extension};
use crate::dispatch::event::CallStatus;
use crate::dispatch::request::Request;
use crate::error::Failure;
use crate::json::JsonWriter;
use crate::jsonrpc::{RpcError, object_at, string_at};

pub(super) fn get(request: &Request<'_>, out: &mut JsonWriter) -> Result<CallStatus, Failure> {
    let task = Task::get(request, id_in(request)?)?.deliver(request)?;
    Ok(request.succeed(out, |result| task.write(result)))
}

pub(super) fn update(request: &Request<'_>, out: &mut JsonWriter) -> Result<CallStatus, Failure> {
    let id = id_in(request)?;
    let responses = object_at(request.params, "inputResponses")?
        .ok_or_else(|| RpcError::invalid_params("`inputResponses` is required, as an object"))?;
    Task::update(request, id, responses)?;
    Ok(request.succeed(out, |_| {}))
}

pub(super) fn cancel(request: &Request<'_>, out: &mut JsonWriter) -> Result<CallStatus, Failure> {
    Task::cancel(request, id_in(request)?)?;
    Ok(request.succeed(out, |_| {}))
}

fn id_in<'r>(request: &Request<'r>) -> Result<&'r str, RpcError> {
    demand_extension(request)?;
    string_at(request.params, "taskId")
}
