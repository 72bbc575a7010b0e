//! Moves the standard streams to descriptors that nothing else knows, and that no child inherits.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

pub(crate) fn take_input() -> io::Result<File> {
    let own = io::stdin().as_fd().try_clone_to_owned()?;
    // A pipe without a writer is an empty input.
    dup2_stdin(io::pipe()?.0)?;
    Ok(own.into())
}

pub(crate) fn take_output() -> io::Result<File> {
    let own = io::stdout().as_fd().try_clone_to_owned()?;
    dup2_stdout(io::stderr())?;
    Ok(own.into())
}

pub(crate) fn standard_error() -> Option<File> {
    io::stderr().as_fd().try_clone_to_owned().ok().map(File::from)
}

/// Whether a write to it waits for another program to read.
pub(crate) fn may_block(file: &File) -> bool {
    file.metadata().is_ok_and(|own| own.file_type().is_fifo() || own.file_type().is_socket())
}

/// Points standard output and standard error at `target`.
pub(crate) fn print_to(target: &impl AsFd) -> io::Result<()> {
    dup2_stdout(target)?;
    Ok(dup2_stderr(target)?)
}

pub(crate) fn has_lost_reader(output: &File) -> bool {
    let mut watched = [PollFd::new(output, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

pub(crate) fn await_readable(input: &File) {
    // If this fails, the next read does too.
    let _ = poll(&mut [PollFd::new(input, PollFlags::IN)], None);
}

pub(crate) fn await_writable(output: &File) {
    // If this fails, the next write does too.
    let _ = poll(&mut [PollFd::new(output, PollFlags::OUT)], None);
}
