//! Child processes that end with their call.

mod output;
mod running;
#[cfg_attr(windows, path = "tree_windows.rs")]
#[cfg_attr(not(windows), path = "tree_unix.rs")]
mod tree;

use std::future::poll_fn;
use std::process::{self, Command, ExitStatus};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use litemcp::prelude::*;
use litemcp::server::{IntoToolOutput, Output};

use self::running::Running;
use crate::Result;

/// A command that has ended by itself. A tool can return it: the output is then its text, and
/// the call fails unless the command has succeeded.
#[derive(Clone, Debug)]
#[must_use = "the command may have failed"]
pub struct Finished {
    program: String,
    status: ExitStatus,
    output: String,
    stdout: Option<Vec<u8>>,
}

impl Finished {
    /// How it has ended.
    pub fn status(&self) -> ExitStatus {
        self.status
    }

    /// Both of its streams, without terminal escapes. Of a long text, it has the first 6,000 bytes and the last 12,000.
    pub fn output(&self) -> &str {
        &self.output
    }

    fn split(self) -> Result<process::Output> {
        let why = || format!("`{}` has printed more than 16 MiB; ask for less", self.program);
        let stdout = self.stdout.ok_or_else(|| ToolError::invalid_input(why()))?;
        Ok(process::Output { status: self.status, stdout, stderr: self.output.into() })
    }
}

impl IntoToolOutput for Finished {
    fn into_tool_output(self) -> Result<Output> {
        let Self { program, status, output, .. } = self;
        match &*output {
            _ if !status.success() => {
                Err(with_output(format!("`{program}` has failed ({status})").into(), [output]))
            }
            "" => Output::of_tool(format!("`{program}` has succeeded, with no output.")),
            _ => Output::of_tool(output),
        }
    }
}

fn with_output(error: ToolError, texts: impl IntoIterator<Item = String>) -> ToolError {
    error.with_content(texts.into_iter().filter(|text| !text.is_empty()).map(Content::text))
}

/// Runs a command to its end, and reports its latest line as progress.
///
/// If the call is cancelled, nears its time limit or meets a shutdown, the command is asked to end and then killed,
/// and the error has its output so far. Whatever it has started ends with it, also after a success, and also if the
/// server is killed.
///
/// Its input is empty, and its output is taken, whatever `command` says of them. It does not inherit the
/// [server's secrets](litemcp::ServerBuilder::secret_variables), except those that `command` sets itself.
pub fn run(ctx: &CallContext, command: &mut Command) -> Result<Finished> {
    wait(Running::start(ctx, command, false)?)
}

/// Like [`run`], for an `async` handler. Dropping the future ends the command, which blocks for up to a second.
pub async fn run_async(ctx: &CallContext, command: &mut Command) -> Result<Finished> {
    wait_async(Running::start(ctx, command, false)?).await
}

/// Like [`run`], for parsing: `stdout` is whole, up to 16 MiB, and `stderr` is as [`Finished::output`] has it.
pub fn output(ctx: &CallContext, command: &mut Command) -> Result<process::Output> {
    wait(Running::start(ctx, command, true)?)?.split()
}

/// Like [`output()`], for an `async` handler.
pub async fn output_async(ctx: &CallContext, command: &mut Command) -> Result<process::Output> {
    wait_async(Running::start(ctx, command, true)?).await?.split()
}

fn wait(mut running: Running<'_>) -> Result<Finished> {
    loop {
        match running.look() {
            Some(outcome) => return outcome,
            None => pause(running.started),
        }
    }
}

async fn wait_async(mut running: Running<'_>) -> Result<Finished> {
    // A thread stands in for a timer, so that this needs no runtime.
    let waker = Arc::new(Mutex::new(Waker::noop().clone()));
    let (weak, started) = (Arc::downgrade(&waker), running.started);
    let wake = move || {
        while let Some(waker) = weak.upgrade() {
            waker.lock().unwrap_or_else(PoisonError::into_inner).wake_by_ref();
            pause(started);
        }
    };
    thread::Builder::new().spawn(wake).or_internal("the server is out of threads")?;
    poll_fn(|cx| {
        waker.lock().unwrap_or_else(PoisonError::into_inner).clone_from(cx.waker());
        running.look().map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

/// A quick command is soon seen to have ended, and a slow one costs little to watch.
fn pause(started: Instant) {
    let (least, most) = (Duration::from_micros(200), Duration::from_millis(10));
    thread::sleep((started.elapsed() / 8).clamp(least, most));
}
