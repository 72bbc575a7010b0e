//! Decides which thread reads the input.
//!
//! The thread that has read a request gives up its turn, serves the request, and takes the turn again.
//! So a quick call needs no hand-off. If nobody has the turn for a whole [`TICK`], another thread is called.

use std::sync::{Condvar, Mutex};
use std::time::Duration;
use std::{io, mem, thread};

use crate::{lock, wait_while};

/// A slow call holds up the next message for two of these at most.
const TICK: Duration = Duration::from_millis(1);
/// Enough for the calls that a model makes at once. Any further thread ends with its call.
const MAX_SPARE_THREADS: usize = 8;

#[derive(Default)]
pub(crate) struct Turns {
    state: Mutex<State>,
    wakes_supervisor: Condvar,
    wakes_spare: Condvar,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Turn {
    #[default]
    Free,
    Reading,
    /// The reader has a message, and the next one must wait until the server has admitted it.
    Admitting,
}

/// Counts the messages, from 1.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct MessageNumber(u64);

#[derive(Default)]
struct State {
    turn: Turn,
    latest: MessageNumber,
    /// Threads that are serving a message.
    serving: usize,
    /// Threads that are waiting to read the input, or have been started for that.
    spare_threads: usize,
    is_supervisor_asleep: bool,
    has_ended: bool,
    /// Why the input could not be read.
    failure: Option<io::Error>,
}

impl Turns {
    /// Has a spare thread read. If there is none, `start_thread` makes one.
    pub(crate) fn call_reader(
        &self,
        start_thread: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let mut state = lock(&self.state);
        if state.spare_threads > 0 {
            drop(state);
            self.wakes_spare.notify_one();
            return Ok(());
        }
        state.spare_threads += 1;
        drop(state);
        start_thread().inspect_err(|_| lock(&self.state).spare_threads -= 1)
    }

    /// Waits until it is this spare thread's turn to read. It says `false` after the [end](Self::end).
    pub(crate) fn take(&self) -> bool {
        let must_wait = |state: &mut State| state.turn != Turn::Free && !state.has_ended;
        let mut state = lock(&self.state);
        if must_wait(&mut state) {
            state = wait_while(&self.wakes_spare, state, Duration::MAX, must_wait);
        }
        state.spare_threads -= 1;
        if !state.has_ended {
            state.turn = Turn::Reading;
        }
        !state.has_ended
    }

    /// The reader has a message. `None` says that it came after the end, and must not be served.
    pub(crate) fn begin(&self) -> Option<MessageNumber> {
        let mut state = lock(&self.state);
        if state.has_ended {
            return None;
        }
        state.turn = Turn::Admitting;
        state.latest.0 += 1;
        state.serving += 1;
        Some(state.latest)
    }

    /// Lets the next message be read, unless that has happened already.
    pub(crate) fn release(&self, message: MessageNumber) {
        let mut state = lock(&self.state);
        if state.release(message) && mem::take(&mut state.is_supervisor_asleep) {
            drop(state);
            self.wakes_supervisor.notify_one();
        }
    }

    /// Says whether the thread that has served this message is still needed. If so, it is a spare one.
    pub(crate) fn finish(&self, message: MessageNumber) -> bool {
        let mut state = lock(&self.state);
        state.release(message);
        let is_needed = state.turn == Turn::Free || state.spare_threads < MAX_SPARE_THREADS;
        state.spare_threads += usize::from(is_needed);
        state.serving -= 1;
        is_needed
    }

    pub(crate) fn is_admitting(&self) -> bool {
        lock(&self.state).turn == Turn::Admitting
    }

    pub(crate) fn is_serving(&self) -> bool {
        lock(&self.state).serving > 0
    }

    /// No further message is served, and the spare threads end.
    pub(crate) fn end(&self, failure: Option<io::Error>) {
        let mut state = lock(&self.state);
        if !mem::replace(&mut state.has_ended, true) {
            state.failure = failure;
        }
        self.wakes_spare.notify_all();
        self.wakes_supervisor.notify_one();
    }

    /// Calls a reader whenever the last one is held up, until the [end](Self::end). It sleeps while no request comes.
    pub(crate) fn supervise(&self, call_reader: impl Fn()) -> io::Result<()> {
        let mut seen = MessageNumber::default();
        loop {
            let mut state = lock(&self.state);
            let is_still = state.latest == seen;
            let is_held_up = is_still && state.turn == Turn::Free;
            state.is_supervisor_asleep = is_still && !is_held_up;
            state = wait_while(&self.wakes_supervisor, state, Duration::MAX, |state| {
                state.is_supervisor_asleep && !state.has_ended
            });
            if state.has_ended {
                return state.failure.take().map_or(Ok(()), Err);
            }
            seen = state.latest;
            drop(state);
            if is_held_up {
                call_reader();
            }
            thread::sleep(TICK);
        }
    }
}

impl State {
    fn release(&mut self, message: MessageNumber) -> bool {
        let has_turn = self.turn == Turn::Admitting && self.latest == message;
        if has_turn {
            self.turn = Turn::Free;
        }
        has_turn
    }
}
