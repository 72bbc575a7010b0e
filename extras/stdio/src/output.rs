//! Writes whole lines from many threads.
//!
//! One thread writes at a time, and the others leave their lines with it. So a host that sends many
//! requests before it reads any reply blocks only that thread.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use crate::blocking::Blocking;
use crate::{lock, streams, wait_while};

/// Past this, a thread waits with its line until the host has read.
const MAX_QUEUED_BYTES: usize = 16 << 20;
/// A write returns only when the host has taken all of it, so progress shows only between writes.
const BYTES_PER_WRITE: usize = 256 << 10;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Output {
    file: File,
    state: Mutex<State>,
    has_room: Condvar,
    writes: AtomicUsize,
    /// A host that takes nothing for this long, while the queue is full, counts as gone.
    patience: Duration,
}

#[derive(Default)]
struct State {
    queued: Vec<u8>,
    is_writing: bool,
    /// Why a write has failed.
    failure: Option<ErrorKind>,
}

impl Output {
    pub(crate) fn new(file: File, patience: Duration) -> Self {
        let (state, has_room, writes) = Default::default();
        Self { file, state, has_room, writes, patience: patience.max(LEAST_PATIENCE) }
    }

    /// Calls `queued` once the line has its place in the order, before any write that may block.
    /// It says `false` once a write has failed.
    pub(crate) fn send(&self, message: &[u8], queued: impl FnOnce()) -> bool {
        let mut state = self.lock_with_room();
        if state.failure.is_some() {
            return false;
        }
        // A long line that is next anyway is written from where it is.
        let is_next = !state.is_writing && message.len() >= BYTES_PER_WRITE;
        let (mut uncopied, copied) = message.split_at(if is_next { message.len() } else { 0 });
        state.queued.reserve(copied.len() + 1);
        state.queued.extend_from_slice(copied);
        state.queued.push(b'\n');
        queued();
        if !mem::replace(&mut state.is_writing, true) {
            while !state.queued.is_empty() && state.failure.is_none() {
                if state.is_full() {
                    self.has_room.notify_all();
                }
                let lines = mem::take(&mut state.queued);
                drop(state);
                let first = mem::take(&mut uncopied).chunks(BYTES_PER_WRITE);
                let written = first.chain(lines.chunks(BYTES_PER_WRITE)).try_for_each(|part| {
                    self.writes.fetch_add(1, Relaxed);
                    Blocking(&self.file).write_all(part)
                });
                state = lock(&self.state);
                if let Err(error) = written {
                    self.fail(&mut state, error.kind());
                }
            }
            state.is_writing = false;
        }
        state.failure.is_none()
    }

    /// Waits until the queue is not full. It says `false` once a write has failed.
    pub(crate) fn await_room(&self) -> bool {
        self.lock_with_room().failure.is_none()
    }

    fn lock_with_room(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        while state.is_full() {
            let before = self.writes();
            state = wait_while(&self.has_room, state, self.patience, |state| state.is_full());
            if state.is_full() && self.writes() == before {
                self.fail(&mut state, ErrorKind::BrokenPipe);
            }
        }
        state
    }

    fn fail(&self, state: &mut State, kind: ErrorKind) {
        state.failure.get_or_insert(kind);
        state.queued = Vec::new();
        self.has_room.notify_all();
    }

    /// A count that grows for as long as the host takes what is written.
    pub(crate) fn writes(&self) -> usize {
        self.writes.load(Relaxed)
    }

    /// A host that has gone is no failure.
    pub(crate) fn failure(&self) -> Option<io::Error> {
        let kind = lock(&self.state)
            .failure
            .filter(|kind| !matches!(kind, ErrorKind::BrokenPipe | ErrorKind::ConnectionReset))?;
        Some(io::Error::new(kind, format!("cannot write to standard output: {kind}")))
    }

    pub(crate) fn is_flushed(&self) -> bool {
        !lock(&self.state).is_writing
    }

    pub(crate) fn has_lost_reader(&self) -> bool {
        lock(&self.state).failure.is_some() || streams::has_lost_reader(&self.file)
    }
}

impl State {
    fn is_full(&self) -> bool {
        self.queued.len() > MAX_QUEUED_BYTES
    }
}
