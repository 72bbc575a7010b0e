//! Moves the standard streams to handles that nothing else knows.

use std::fs::File;
use std::io::IsTerminal;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::{io, mem};

use stdio_override::{StderrOverride, StdinOverride, StdoutOverride};

pub(crate) fn take_input() -> io::Result<File> {
    let own = io::stdin().as_handle().try_clone_to_owned()?;
    // Dropping the guard would put the stream back.
    mem::forget(StdinOverride::from_file("NUL")?);
    Ok(own.into())
}

pub(crate) fn take_output() -> io::Result<File> {
    let own = io::stdout().as_handle().try_clone_to_owned()?;
    // A program without a console has no standard error.
    mem::forget(
        StdoutOverride::from_io_ref(&io::stderr()).or_else(|_| StdoutOverride::from_file("NUL"))?,
    );
    Ok(own.into())
}

pub(crate) fn standard_error() -> Option<File> {
    io::stderr().as_handle().try_clone_to_owned().ok().map(File::from)
}

/// Whether a write to it may wait for another program to read.
pub(crate) fn may_block(file: &File) -> bool {
    !file.is_terminal()
}

/// Points standard output and standard error at `target`.
pub(crate) fn print_to(target: &impl AsRawHandle) -> io::Result<()> {
    mem::forget(StdoutOverride::from_io_ref(target)?);
    mem::forget(StderrOverride::from_io_ref(target)?);
    Ok(())
}

/// On Windows, only a failed write shows that the host has gone.
pub(crate) fn has_lost_reader(_output: &File) -> bool {
    false
}

/// The standard library does the waiting here, for any kind of handle.
pub(crate) fn await_readable(_input: &File) {}

pub(crate) fn await_writable(_output: &File) {}
