//! Watches a command and its call.

use std::io::{self, ErrorKind};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use litemcp::prelude::*;

use super::output::{Collector, KEPT_BYTES};
use super::tree::Tree;
use super::{Finished, with_output};
use crate::Result;

/// How long a command has between being asked to end and being killed.
const GRACE: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Running<'c> {
    ctx: &'c CallContext,
    program: String,
    /// Absent once it has ended.
    tree: Option<Tree>,
    output: Collector,
    /// Without it, both streams share one pipe, which keeps their order.
    stdout: Option<Collector>,
    pub(super) started: Instant,
    reported: Instant,
    /// At the deadline itself the server answers, without the output. So the command is stopped this long before.
    margin: Duration,
}

impl<'c> Running<'c> {
    pub(super) fn start(ctx: &'c CallContext, command: &mut Command, split: bool) -> Result<Self> {
        let (program, now) = (command.get_program().display().to_string(), Instant::now());
        if ctx.is_cancelled() {
            return Err(ToolError::timeout(format!("the call was over before `{program}` ran")));
        }
        for name in ctx.secret_variables() {
            if !command.get_envs().any(|(own, _)| own == &**name) {
                command.env_remove(name);
            }
        }
        let collect = |bytes| Collector::start(bytes).or_internal("no thread or pipe is left");
        let (output, pipe) = collect(KEPT_BYTES)?;
        let (stdout, own) = split.then(|| collect(16 << 20)).transpose()?.unzip();
        command.stdout(own.map_or_else(|| pipe.try_clone(), Ok)?).stderr(pipe);
        let tree = Tree::spawn(command.stdin(Stdio::null()));
        // The pipe ends only when the command's own copies of it are closed.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let tree = Some(tree.map_err(|why| not_started(command, &program, &why))?);
        let left = ctx.deadline().map_or(Duration::MAX, |deadline| deadline - now);
        let margin = (left / 4).min(3 * GRACE);
        Ok(Self { ctx, program, tree, output, stdout, started: now, reported: now, margin })
    }

    /// `None` while it goes on.
    pub(super) fn look(&mut self) -> Option<Result<Finished>> {
        let is_late = self.ctx.deadline().is_some_and(|end| Instant::now() + self.margin >= end);
        let why = match self.tree.as_mut()?.try_wait() {
            Ok(Some(status)) => {
                let (output, program) = (self.end(), self.program.clone());
                let stdout = self.stdout.as_ref().and_then(Collector::whole);
                return Some(Ok(Finished { program, status, output, stdout }));
            }
            Err(_) => "it cannot be watched",
            Ok(None) if is_late => "the call has reached its time limit",
            Ok(None) if self.ctx.is_cancelled() => "the call was cancelled",
            Ok(None) => {
                self.report_progress();
                return None;
            }
        };
        let error = ToolError::timeout(format!("`{}` was stopped, since {why}", self.program));
        // It may have done a part of its work.
        let outputs = [Some(self.end()), self.stdout.as_ref().map(Collector::excerpt)];
        Some(Err(with_output(error.retryable(false), outputs.into_iter().flatten())))
    }

    fn report_progress(&mut self) {
        // The number must grow within a call, which may run several commands.
        static REPORTS: AtomicU64 = AtomicU64::new(1);
        if self.reported.elapsed() >= PROGRESS_INTERVAL {
            self.reported = Instant::now();
            self.ctx.progress(REPORTS.fetch_add(1, Relaxed), None, &self.output.latest_line());
        }
    }

    /// Ends all that still runs, and gives the output.
    fn end(&mut self) -> String {
        self.tree.take().into_iter().for_each(|tree| tree.end(self.margin / 3));
        let until = Instant::now() + self.margin / 3;
        self.stdout.iter().chain([&self.output]).for_each(|stream| stream.await_end(until));
        self.output.excerpt()
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.tree.take().into_iter().for_each(|tree| tree.end(self.margin / 3));
    }
}

fn not_started(command: &Command, program: &str, why: &io::Error) -> ToolError {
    let problem = match command.get_current_dir().filter(|folder| !folder.is_dir()) {
        Some(folder) => format!("cannot run in {}, which is no folder", folder.display()),
        None if why.kind() == ErrorKind::NotFound => "is not installed, or not on PATH".to_owned(),
        None => return ToolError::internal(format!("`{program}` cannot be started: {why}")),
    };
    ToolError::not_found(format!("`{program}` {problem}"))
}
