//! A child and all its descendants, on Windows. They are one job, which the system ends when the server does.

use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{io, mem};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

pub(super) struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut wrapped = CommandWrap::from(mem::replace(command, Command::new("")));
        let child = wrapped.wrap(KillOnDrop).wrap(JobObject).spawn();
        *command = wrapped.into_command();
        child.map(Self)
    }

    /// Of the child alone.
    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }

    /// Windows has no way to ask a process without a window to end.
    pub(super) fn end(mut self, _grace: Duration) {
        if self.0.start_kill().is_ok() {
            let _ = self.0.inner_mut().wait();
        }
    }
}
