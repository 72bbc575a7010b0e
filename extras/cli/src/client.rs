//! A client in the same process, which shows progress, asks questions and follows tasks.

use std::cell::RefCell;
use std::io;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use litemcp::protocol::LATEST_VERSION;
use litemcp::{ServerBuilder, ServerCore};
use serde_json::{Value, json};

use crate::exact::Exact;
use crate::failure::Failure;
use crate::order::mark_order;
use crate::progress::{clear_progress, show_progress};
use crate::questions;
use crate::screen::{FAINT, cell, plain, tell};
use crate::signals::on_each_signal;

/// The exit status that shells give a command which Ctrl-C has ended.
const INTERRUPTED: i32 = 130;
const TASK_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// What a handler gets to return once its call has been answered.
const CLEAN_UP: Duration = Duration::from_secs(1);

pub(crate) struct Client {
    pub(crate) server: Arc<ServerCore>,
    /// Whether a person reads the tools, and so needs their arguments in order.
    pub(crate) shows_schemas: bool,
    last_reply: RefCell<String>,
}

/// What the server says of itself.
pub(crate) struct Identity {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) title: Option<String>,
    pub(crate) instructions: Option<String>,
}

impl Client {
    /// A builder that is not whole lacks what the settings would add.
    pub(crate) fn new(builder: ServerBuilder, is_whole: bool) -> Result<Self, Failure> {
        // The causes come with the error, so the server's own log would only repeat them.
        let builder = builder.show_causes().on_call(|_| {});
        let server = if is_whole { builder.build_local() } else { builder.build_preview() };
        let server = server.map_err(io::Error::from)?;
        server.check_may_block()?;
        Ok(Self { server: Arc::new(server), shows_schemas: false, last_reply: RefCell::default() })
    }

    /// What [`request`](Self::request) has given last, as the server has written it.
    pub(crate) fn last_result(&self) -> Option<Exact> {
        let reply = Exact::parse(&self.last_reply.borrow())?;
        let result = reply.get("result")?;
        Some(result.get("taskId").and_then(|_| result.get("result")).unwrap_or(result).clone())
    }

    /// The first Ctrl-C cancels the call and waits for a handler that may write. The second exits at once.
    pub(crate) fn stop_gracefully_on_signal(&self) {
        let (server, mut is_stopping) = (Arc::downgrade(&self.server), false);
        // Without this handler, a signal ends the command at once.
        let _ = on_each_signal(move || {
            let is_first = !std::mem::replace(&mut is_stopping, true);
            let Some(server) = server.upgrade().filter(|_| is_first) else {
                std::process::exit(INTERRUPTED)
            };
            let _ = thread::Builder::new().spawn(move || {
                finish(&server);
                drop(server);
                // The command ends by itself, unless it waits for the user's answer or a read-only handler.
                thread::sleep(CLEAN_UP / 4);
                std::process::exit(INTERRUPTED)
            });
        });
    }

    pub(crate) fn identity(&self) -> Result<Identity, Failure> {
        let found = self.request("server/discover", json!({}))?;
        let info = &found["_meta"]["io.modelcontextprotocol/serverInfo"];
        Ok(Identity {
            name: plain(&info["name"]),
            version: plain(&info["version"]),
            title: info["title"].as_str().map(str::to_owned),
            instructions: found["instructions"].as_str().map(str::to_owned),
        })
    }

    /// All pages of a list. A server that has none of a kind does not know its method.
    pub(crate) fn list(&self, method: &str, member: &str) -> Result<Vec<Value>, Failure> {
        let (mut all, mut cursor) = (Vec::new(), Value::Null);
        loop {
            let reply = self.send(method, json!({"cursor": cursor}))?;
            if reply["error"]["code"] == litemcp::jsonrpc::METHOD_NOT_FOUND {
                return Ok(all);
            }
            let mut page = result_of(reply)?;
            all.append(page[member].as_array_mut().unwrap_or(&mut Vec::new()));
            cursor = page["nextCursor"].take();
            if cursor.is_null() {
                return Ok(all);
            }
        }
    }

    /// Gives the final result, after all questions and the end of a task.
    pub(crate) fn request(&self, method: &str, mut params: Value) -> Result<Value, Failure> {
        loop {
            let mut result = result_of(self.send(method, params.clone())?)?;
            match result["resultType"].as_str() {
                Some("task") => {
                    // It says so here if the job is that of an earlier call.
                    result["statusMessage"].as_str().inspect(|notice| tell(&cell(notice, FAINT)));
                    return self.follow(&result["taskId"]);
                }
                Some("input_required") => {
                    params["inputResponses"] = questions::answer_all(&result["inputRequests"])?;
                    params["requestState"] = result["requestState"].take();
                }
                _ => return Ok(result),
            }
        }
    }

    fn follow(&self, id: &Value) -> Result<Value, Failure> {
        let mut last_message = Value::Null;
        loop {
            let mut task = result_of(self.send("tasks/get", json!({"taskId": id}))?)?;
            match task["status"].as_str() {
                Some("working") => {
                    if task["statusMessage"] != last_message {
                        last_message = task["statusMessage"].take();
                        show_progress(&plain(&last_message));
                    }
                    thread::sleep(TASK_POLL_INTERVAL);
                }
                Some("input_required") => {
                    clear_progress();
                    let answers = questions::answer_all(&task["inputRequests"])?;
                    result_of(
                        self.send(
                            "tasks/update",
                            json!({"taskId": id, "inputResponses": answers}),
                        )?,
                    )?;
                }
                Some("cancelled") => return Err(Failure::new("the task was cancelled")),
                _ => {
                    clear_progress();
                    return result_of(task);
                }
            }
        }
    }

    fn send(&self, method: &str, mut params: Value) -> Result<Value, Failure> {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": LATEST_VERSION,
            "io.modelcontextprotocol/clientCapabilities": {
                "elicitation": {"form": {}, "url": {}},
                "roots": {},
                "extensions": {"io.modelcontextprotocol/tasks": {}},
            },
            "io.modelcontextprotocol/logLevel": "info",
            "progressToken": 1,
        });
        let message =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let (server, (replies, inbox)) = (self.server.clone(), mpsc::channel());
        // On another thread, so that a handler past its time limit does not hold up the command.
        thread::Builder::new().stack_size(server.stack_size()).spawn(move || {
            let incoming = server.receive(message.as_bytes()).notifications_to(show_notification);
            let done = replies.clone();
            incoming.reply_to(move |reply| {
                _ = replies.send(String::from_utf8_lossy(reply).into_owned());
            });
            drop(done);
        })?;
        let reply = inbox.recv().map_err(|_| Failure::new("the server gave no reply"))?;
        // The observers are told after the reply.
        let _ = inbox.recv_timeout(CLEAN_UP);
        if method != "tasks/get" {
            clear_progress();
        }
        let mut parsed: Value = serde_json::from_str(&reply).map_err(io::Error::from)?;
        if parsed["result"].get("inputRequests").is_some()
            || (method == "tools/list" && self.shows_schemas)
        {
            Exact::parse(&reply).inspect(|exact| mark_order(exact, &mut parsed));
        }
        self.last_reply.replace(reply);
        Ok(parsed)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        finish(&self.server);
    }
}

/// A handler that has been answered for at its time limit may still be writing.
fn finish(server: &ServerCore) {
    server.cancel_calls();
    server.shutdown_within(server.drain_timeout());
}

fn result_of(mut reply: Value) -> Result<Value, Failure> {
    match reply.get("error") {
        Some(error) => Err(Failure::new(plain(&error["message"]))),
        None => Ok(reply["result"].take()),
    }
}

fn show_notification(message: &[u8]) {
    let message: Value = serde_json::from_slice(message).unwrap_or_default();
    let params = &message["params"];
    if message["method"] == "notifications/progress" {
        let total = params.get("total").map(|total| format!(" of {total}")).unwrap_or_default();
        let words =
            params["message"].as_str().map(|words| format!(": {words}")).unwrap_or_default();
        show_progress(&format!("{}{total}{words}", params["progress"]));
    } else {
        clear_progress();
        tell(&cell(&format!("{}: {}", plain(&params["level"]), plain(&params["data"])), FAINT));
    }
}
