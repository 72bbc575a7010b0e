//! The crates in `extras`, through the `workshop` program.

mod children;
mod commands;
mod floods;
mod host;
mod install;
mod log;
mod printing;
mod registering;
mod settings;
mod skills;
mod stdio;
mod stopping;
mod workspace;

use std::io::Write;
use std::process::{Command, Stdio};

const PROGRAM: &str = env!("CARGO_BIN_EXE_workshop");

fn workshop(arguments: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.env_remove("CLICOLOR_FORCE");
    command
}

/// The server with settings. The words of `line` are its arguments.
fn shop(line: &str) -> Command {
    let mut command = workshop(&line.split_whitespace().collect::<Vec<_>>());
    command.env("WORKSHOP", "shop");
    command
}

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Sends all of `input`, and ends it.
fn run(command: &mut Command, input: impl Into<String>) -> Ran {
    let (mut child, input) = (command.spawn().unwrap(), input.into());
    let mut stdin = child.stdin.take().unwrap();
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran { status: output.status.code(), stdout, stderr }
}

impl Ran {
    #[track_caller]
    fn printed(self) -> String {
        assert_eq!(self.status, Some(0), "{self:?}");
        self.stdout
    }

    #[track_caller]
    fn json(self) -> serde_json::Value {
        self.printed().parse().unwrap()
    }

    #[track_caller]
    fn assert_failed(&self, status: i32, reason: &str) {
        assert!(self.status == Some(status) && self.stderr.contains(reason), "{self:?}");
    }
}
