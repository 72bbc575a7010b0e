//! A host that speaks to the `workshop` program on stdio.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{run, workshop};

/// With its id last, as the TypeScript client writes it.
pub fn request(id: usize, method: &str, params: &Value) -> String {
    format!("{{\"method\":\"{method}\",\"params\":{params},\"jsonrpc\":\"2.0\",\"id\":{id}}}\n")
}

pub fn call(id: usize, name: &str, arguments: &Value) -> String {
    request(id, "tools/call", &json!({"name": name, "arguments": arguments}))
}

pub fn cancel(id: usize) -> String {
    format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
    )
}

/// By id. Every line of output must be JSON.
pub fn replies_of(command: &mut Command, input: impl Into<String>) -> Vec<Value> {
    let mut replies: Vec<Value> =
        run(command, input).printed().lines().map(|line| line.parse().unwrap()).collect();
    replies.retain(|message| message.get("method").is_none());
    replies.sort_by_key(|reply| reply["id"].as_u64());
    replies
}

pub fn text(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().or(reply["error"]["message"].as_str()).unwrap()
}

/// The program, with this value of `WORKSHOP`.
pub fn variant(name: &str) -> Command {
    let mut command = workshop(&[]);
    command.env("WORKSHOP", name);
    command
}

pub struct Host {
    pub child: Child,
    pub lines: Option<Lines<BufReader<ChildStdout>>>,
}

impl Host {
    pub fn start() -> Self {
        Self::of(&mut workshop(&["stdio"]))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        Self { lines: child.stdout.take().map(|stdout| BufReader::new(stdout).lines()), child }
    }

    pub fn send(&mut self, lines: &str) {
        self.child.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
    }

    pub fn ask(&mut self, lines: &str) -> Value {
        self.send(lines);
        self.next().unwrap()
    }

    pub fn next(&mut self) -> Option<Value> {
        Some(self.lines.as_mut()?.next()?.unwrap().parse().unwrap())
    }

    pub fn assert_adds(&mut self) {
        let reply = self.ask(&call(9999, "add", &json!({"a": 2, "b": 3})));
        assert_eq!(reply["result"]["structuredContent"]["result"], 5.0, "{reply}");
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Reads standard error until the server has ended.
    pub fn log(&mut self) -> String {
        std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap()
    }

    /// It fails well before the default `drain_timeout` has passed.
    #[track_caller]
    pub fn await_exit(&mut self) -> ExitStatus {
        let started = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status;
            }
            assert!(started.elapsed() < Duration::from_secs(15), "the server has not ended");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
