//! Reads from a socket under a deadline.

use std::io::{ErrorKind, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connections::{Permit, SHUTDOWN_WAKES_READS};
use crate::threads::deadline_after;
use crate::transport::http::framing::Source;
use crate::transport::http::response::Response;

pub(super) enum NoInput {
    TimedOut,
    Ended,
}

pub(super) struct SocketSource<'l> {
    permit: &'l Arc<Permit>,
    /// The read timeout that the socket has now. Setting it costs a system call, which most requests go without.
    timeout: Duration,
    io_timeout: Duration,
    /// Set when a request first turns out to be incomplete.
    deadline: Option<Instant>,
}

impl<'l> SocketSource<'l> {
    pub(super) fn new(permit: &'l Arc<Permit>, io_timeout: Duration) -> Self {
        Self { permit, timeout: Duration::ZERO, io_timeout, deadline: None }
    }

    /// Waits for the first bytes of a request.
    pub(super) fn read_first(
        &mut self,
        buffer: &mut [u8],
        timeout: Duration,
    ) -> Result<usize, NoInput> {
        self.permit.set_idle();
        if !SHUTDOWN_WAKES_READS {
            self.await_input(timeout)?;
        }
        let count = self.read(buffer, timeout)?;
        self.permit.set_busy();
        Ok(count)
    }

    /// Waits in short steps, and ends once the connection has been evicted. It only peeks, since Windows
    /// may lose the input of a read that times out.
    fn await_input(&mut self, timeout: Duration) -> Result<(), NoInput> {
        const STEP: Duration = Duration::from_millis(100);
        let (stream, started) = (self.permit.stream().ok_or(NoInput::Ended)?, Instant::now());
        stream.set_read_timeout(Some(STEP)).map_err(|_| NoInput::Ended)?;
        self.timeout = STEP;
        while stream
            .peek(&mut [0])
            .is_err_and(|error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut))
        {
            if self.permit.is_closing() {
                return Err(NoInput::Ended);
            } else if started.elapsed() >= timeout {
                return Err(NoInput::TimedOut);
            }
        }
        Ok(())
    }

    /// Each request has the whole of the time limit.
    pub(super) fn restart_clock(&mut self) {
        self.deadline = None;
    }

    fn read(&mut self, buffer: &mut [u8], timeout: Duration) -> Result<usize, NoInput> {
        let stream = self.permit.stream().ok_or(NoInput::Ended)?;
        if timeout.is_zero() {
            return Err(NoInput::TimedOut);
        }
        if timeout != self.timeout {
            stream.set_read_timeout(Some(timeout)).map_err(|_| NoInput::Ended)?;
            self.timeout = timeout;
        }
        loop {
            match (&*stream).read(buffer).map_err(|error| error.kind()) {
                Ok(count @ 1..) => return Ok(count),
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => return Err(NoInput::TimedOut),
                Ok(0) | Err(_) => return Err(NoInput::Ended),
            }
        }
    }
}

impl Source for SocketSource<'_> {
    fn read_more(&mut self, buffer: &mut [u8]) -> Result<usize, Response> {
        let (now, limit) = (Instant::now(), self.io_timeout);
        let deadline = *self.deadline.get_or_insert_with(|| deadline_after(now, limit));
        self.read(buffer, deadline.saturating_duration_since(now)).map_err(|why| match why {
            NoInput::TimedOut => Response::refusal(
                408,
                format!("the request took longer than {limit:?} (`io_timeout`)"),
            ),
            NoInput::Ended if self.permit.is_closing() => {
                Response::busy("this connection is being closed")
            }
            NoInput::Ended => Response::refusal(400, "the request ended before it was complete"),
        })
    }
}
