//! A server on standard input and output: `cargo run -p stdio`. Copy `serve` into your own program.
//!
//! Standard output is for messages alone, so a handler that wants to print uses `eprintln!`.

use std::io::{self, BufRead, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::Duration;

use litemcp::jsonrpc::{INTERNAL_ERROR, INVALID_REQUEST};
use litemcp::prelude::*;

const MAX_LINE_BYTES: usize = 4 << 20;
const MAX_RUNNING: usize = 256;
/// What calls get after the end of input. Hosts kill a server that takes 2 seconds to exit.
const DRAIN: Duration = Duration::from_millis(1500);

/// Add two numbers.
#[tool(read_only)]
fn add(a: f64, b: f64) -> f64 {
    a + b
}

/// Count up to a number, ten steps a second.
#[tool(read_only)]
fn count(to: u32, ctx: &CallContext) -> Result<u32, ToolError> {
    for step in 1..=to {
        if ctx.is_cancelled() {
            eprintln!("stopped counting at {step}");
            return Err("stopped".into());
        }
        thread::sleep(Duration::from_millis(100));
        ctx.progress(step.into(), Some(to.into()), "counting");
    }
    Ok(to)
}

/// Tell who is calling.
#[tool(read_only)]
fn whoami(ctx: &CallContext) -> String {
    ctx.caller().map_or("nobody", Caller::id).to_owned()
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Guest {
    name: String,
}

/// Ask for the user's name, and greet them.
#[tool(read_only)]
fn greet(ctx: &CallContext) -> Result<String, ToolError> {
    let guest = ctx.elicit::<Guest>("guest", "What is your name?")?.accepted();
    Ok(guest.map_or_else(|| "Hello.".to_owned(), |guest| format!("Hello, {}.", guest.name)))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = ServerBuilder::auto().drain_timeout(DRAIN).build()?;
    Ok(serve(&server, Caller::new("local"))?)
}

/// Answers each line of input on a thread of its own, until the input ends.
fn serve(server: &ServerCore, caller: Caller) -> io::Result<()> {
    let session = server.session(Some(caller), send);
    // The id of each request that is running, and whether the client has cancelled it.
    let mut running: Vec<(Value, Weak<AtomicBool>)> = Vec::new();
    let (busy, all_done) = mpsc::channel::<()>();
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    while input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        let line = std::mem::take(&mut line);
        if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            refuse(
                None,
                INVALID_REQUEST,
                &format!("a line can have {MAX_LINE_BYTES} bytes at most"),
            );
            continue;
        }
        let message: Value = serde_json::from_slice(&line).unwrap_or_default();
        let (id, cancelled) = (message.get("id"), Arc::new(AtomicBool::new(false)));
        running.retain(|(_, flag)| flag.strong_count() > 0);
        if message["method"] == "notifications/cancelled" {
            let named = running.iter().filter(|(id, _)| *id == message["params"]["requestId"]);
            named.filter_map(|(_, flag)| flag.upgrade()).for_each(|flag| flag.store(true, Relaxed));
        }
        let (session, busy) = (session.clone(), busy.clone());
        match id {
            _ if line.trim_ascii().is_empty() => {}
            // A notification or an answer runs no handler, and so needs no thread.
            _ if message.is_object() && id.and(message.get("method")).is_none() => {
                session.receive(&line).reply_to(send);
            }
            _ if running.len() >= MAX_RUNNING => {
                refuse(id, INTERNAL_ERROR, &format!("{MAX_RUNNING} requests are running already"));
            }
            _ => {
                running.push((message["id"].clone(), Arc::downgrade(&cancelled)));
                thread::Builder::new().spawn(move || {
                    let incoming = session.receive(&line);
                    incoming.cancelled_when(move || cancelled.load(Relaxed)).reply_to(send);
                    drop(busy);
                })?;
            }
        }
    }
    server.shutdown();
    drop(busy);
    // A handler that is stuck has been answered for by then, and ends with the process.
    let _ = all_done.recv_timeout(DRAIN + Duration::from_millis(200));
    Ok(())
}

fn send(message: &[u8]) {
    // If the host has gone, the input ends too.
    let _ = io::stdout().write_all(&[message, b"\n"].concat());
}

fn refuse(id: Option<&Value>, code: i32, message: &str) {
    let mut reply = json!({"jsonrpc": "2.0", "error": {"code": code, "message": message}});
    if let Some(id) = id {
        reply["id"] = id.clone();
    }
    send(reply.to_string().as_bytes());
}
