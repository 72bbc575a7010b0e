//! Passes all that is printed on to the host's standard error, so that no print waits for a host that does not read.
//!
//! Standard output and standard error become one pipe. One thread empties it into a bounded queue, and another
//! writes that queue to the host. Only the second one can block for long.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::sync::{Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{mem, panic, thread};

use crate::blocking::Blocking;
use crate::{lock, streams, wait_while};

const MAX_QUEUED_BYTES: usize = 8 << 20;
/// What a pipe holds, so that one read takes all of it.
const CHUNK_BYTES: usize = 64 << 10;
/// A host that takes longer over one chunk is not reading. Until then, a print waits for room in the queue.
const PATIENCE: Duration = Duration::from_millis(500);
/// It is written into the pipe and taken out again. When it arrives, so has all that was printed before it.
const MARK: &[u8] = b"\0litemcp:flush\0";

static RELAY: OnceLock<Relay> = OnceLock::new();

type Copier = Box<dyn Fn(&[u8]) + Send + Sync>;

struct Relay {
    host: File,
    copy: Option<Copier>,
    pipe: PipeWriter,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    queue: VecDeque<u8>,
    /// Bytes that were dropped since the host was last told of that.
    dropped: usize,
    /// When the write that is going on began.
    writing_since: Option<Instant>,
    has_writer: bool,
    marks_sent: u64,
    marks_received: u64,
    /// How many marks have had all that came before them written or dropped.
    marks_passed: u64,
    /// The bytes at the front of the queue that came before the last mark.
    bytes_before_mark: usize,
}

/// Dropping it waits for a host that reads to take what was printed, and then gives it the streams back.
pub(crate) struct Diversion(Option<(&'static Relay, Option<PipeReader>)>);

/// A file or a terminal takes all that is written, and needs a relay only for a copy.
pub(crate) fn divert(copy: Option<Copier>) -> io::Result<Diversion> {
    let is_needed =
        |host: &File| RELAY.get().is_none() && (copy.is_some() || streams::may_block(host));
    let Some(host) = streams::standard_error().filter(is_needed) else {
        return Ok(Diversion(None));
    };
    let ((printed, pipe), state) = (io::pipe()?, Mutex::default());
    let relay = RELAY.get_or_init(|| Relay { host, copy, pipe, state, changed: Condvar::new() });
    streams::print_to(&relay.pipe)?;
    flush_at_exit();
    if cfg!(panic = "abort") {
        let print_message = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            print_message(panic);
            relay.flush();
        }));
    }
    Ok(Diversion(Some((relay, Some(printed)))))
}

/// Has `process::exit` on this thread flush first. The C library runs the thread's destructors then, while
/// the other threads still live. Windows ends those first.
pub(crate) fn flush_at_exit() {
    struct Flush;

    impl Drop for Flush {
        fn drop(&mut self) {
            RELAY.get().map(Relay::flush);
        }
    }

    thread_local!(static FLUSH: Flush = const { Flush });
    if cfg!(unix) {
        FLUSH.with(|_| {});
    }
}

impl Diversion {
    /// It is a step of its own, so that the first request need not wait for the thread to start.
    pub(crate) fn start(&mut self) -> io::Result<()> {
        let Some((relay, printed)) = &mut self.0 else { return Ok(()) };
        let (relay, printed) = (*relay, printed.take());
        spawn(move || printed.into_iter().for_each(|printed| relay.collect(printed)))
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        // If the host does not read, later prints stay in the relay, where they cannot block.
        if let Some(relay) = self.0.take().map(|(relay, _)| relay)
            && relay.flush()
            && streams::print_to(&relay.host).is_ok()
        {
            relay.flush();
        }
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("litemcp".to_owned()).stack_size(256 << 10).spawn(work).map(drop)
}

impl Relay {
    fn collect(&'static self, mut printed: PipeReader) {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match printed.read(&mut buffer) {
                Ok(count @ 1..) => self.enqueue(&buffer[..count]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return,
            }
        }
    }

    fn enqueue(&'static self, mut chunk: &[u8]) {
        let mut state = lock(&self.state);
        while state.queue.len() + chunk.len() > MAX_QUEUED_BYTES && state.is_host_reading() {
            let before = state.queue.len();
            state =
                wait_while(&self.changed, state, PATIENCE / 4, |state| state.queue.len() == before);
        }
        // The oldest bytes go, since the newest say most about what is wrong.
        let excess = (state.queue.len() + chunk.len()).saturating_sub(MAX_QUEUED_BYTES);
        state.dropped += state.take(excess).len();
        while state.marks_received < state.marks_sent
            && let Some(at) = chunk.windows(MARK.len()).position(|bytes| bytes == MARK)
        {
            self.push(&mut state, &chunk[..at]);
            (state.marks_received, state.bytes_before_mark) =
                (state.marks_received + 1, state.queue.len());
            chunk = &chunk[at + MARK.len()..];
        }
        self.push(&mut state, chunk);
        if !state.has_writer && !state.queue.is_empty() {
            state.has_writer = spawn(|| self.forward()).is_ok();
        }
        state.pass_marks();
        self.changed.notify_all();
    }

    fn push(&self, state: &mut State, printed: &[u8]) {
        self.copy.as_ref().inspect(|copy| copy(printed));
        state.queue.extend(printed);
    }

    fn forward(&self) {
        let mut state = lock(&self.state);
        loop {
            state = wait_while(&self.changed, state, Duration::MAX, |state| state.queue.is_empty());
            let mut bytes = match mem::take(&mut state.dropped) {
                0 => Vec::new(),
                count => format!("\nlitemcp: {count} bytes were dropped here, since the host did not read them in time\n").into(),
            };
            bytes.extend(state.take(CHUNK_BYTES));
            state.writing_since = Some(Instant::now());
            drop(state);
            // A host that has closed its end wants nothing.
            let _ = Blocking(&self.host).write_all(&bytes);
            state = lock(&self.state);
            state.writing_since = None;
            state.pass_marks();
            self.changed.notify_all();
        }
    }

    /// Waits until the host has all that was printed so far. It says `false` if the host is not reading.
    fn flush(&self) -> bool {
        let mut state = lock(&self.state);
        state.marks_sent += 1;
        let (own, sent_at) = (state.marks_sent, Instant::now());
        drop(state);
        if (&self.pipe).write_all(MARK).is_err() {
            return true;
        }
        let mut state = lock(&self.state);
        while state.marks_passed < own {
            let is_mark_lost = state.queue.is_empty()
                && state.writing_since.is_none()
                && sent_at.elapsed() > 4 * PATIENCE;
            if is_mark_lost
                || (!state.is_host_reading() && (state.has_writer || !state.queue.is_empty()))
            {
                return false;
            }
            state =
                wait_while(&self.changed, state, PATIENCE / 4, |state| state.marks_passed < own);
        }
        true
    }
}

impl State {
    fn is_host_reading(&self) -> bool {
        self.has_writer && self.writing_since.is_none_or(|since| since.elapsed() < PATIENCE)
    }

    /// Takes up to `count` bytes from the front of the queue.
    fn take(&mut self, count: usize) -> Vec<u8> {
        let mut taken = vec![0; count.min(self.queue.len())];
        // The queue has that many bytes.
        let _ = self.queue.read_exact(&mut taken);
        self.bytes_before_mark = self.bytes_before_mark.saturating_sub(taken.len());
        taken
    }

    fn pass_marks(&mut self) {
        if self.bytes_before_mark == 0 && self.writing_since.is_none() {
            self.marks_passed = self.marks_received;
        }
    }
}
