//! Tasks and retry-safe calls.

#[cfg(feature = "tokio")]
mod acts;
mod answers;
mod callers;
mod combinations;
mod extension;
mod faults;
mod patient;
mod pressure;
mod records;
mod replays;
mod retries;
mod steps;
#[cfg(feature = "tokio")]
mod table;
mod transactions;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use litemcp::prelude::*;
use litemcp::testing::Client;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{Gate, eventually};

const MOMENT: Duration = Duration::from_millis(50);

#[derive(Deserialize, JsonSchema)]
struct Confirm {
    yes: bool,
}

#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl Counter {
    fn next(&self) -> usize {
        self.0.fetch_add(1, SeqCst) + 1
    }

    fn get(&self) -> usize {
        self.0.load(SeqCst)
    }
}

/// The tool `work`. It reports progress, waits at the gate, and gives the number of its run.
fn work(gate: &Gate) -> Tool {
    let (gate, runs) = (gate.clone(), Counter::default());
    Tool::new("work", "Works", move |(), ctx| {
        let run = runs.next();
        ctx.progress(1, Some(4), "sorting");
        gate.pass();
        Ok(json!(run))
    })
}

fn open_gate() -> Gate {
    let gate = Gate::default();
    gate.open();
    gate
}

fn keyed(key: &str) -> Value {
    json!({"idempotency_key": key})
}

/// Gives the id of a new task.
fn start(client: &Client, tool: &str) -> Value {
    let mut task = client.request("tools/call", json!({"name": tool})).unwrap();
    assert_eq!(task["resultType"], "task");
    task["taskId"].take()
}

fn get(client: &Client, id: &Value) -> Result<Value, ToolError> {
    client.request("tasks/get", json!({"taskId": id}))
}

#[track_caller]
fn await_status(client: &Client, id: &Value, status: &str) -> Value {
    eventually(|| get(client, id).unwrap()["status"] == status);
    get(client, id).unwrap()
}

/// The arguments with which an error says to call again.
fn resuming(error: &ToolError) -> Value {
    error.details().unwrap().clone()
}

/// Calls again after each retryable error, as an agent would: with the task's id once it has one.
fn insist<T: serde::de::DeserializeOwned>(
    client: &Client,
    tool: &str,
    arguments: &Value,
) -> Result<T, ToolError> {
    let (mut last, mut arguments) = (Err("never called".into()), arguments.clone());
    eventually(|| {
        last = client.call(tool, &arguments);
        if let Some(details) = last.as_ref().err().and_then(ToolError::details) {
            arguments["resume_task"] = details["resume_task"].clone();
        }
        !last.as_ref().is_err_and(ToolError::is_retryable)
    });
    last
}
