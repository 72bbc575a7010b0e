//! Lets connections wait in a poller, so that a thread is held only while a request is served.
//!
//! One thread, the *leader*, polls and serves what is ready. So a quick call needs no hand-off. A slow one holds
//! the leader up, and then a new leader is called:
//!
//! - by the supervisor, when no request has been taken for a whole [`TICK`];
//! - by the leader itself, before it serves, if the loop was held up lately, if many handlers are waiting, or if
//!   another core could help.
//!
//! A thread that has been replaced finishes its request, and goes back to the pool.

use std::collections::{HashMap, VecDeque};
use std::net::TcpStream;
use std::num::NonZeroUsize;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{io, thread};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token, Waker};

use super::connection::{Connection, NoInput};
use super::connections::{Connections, PATIENCE, out_of_threads};
use super::responder::Responder;
use super::scheduler::Scheduler;
use crate::threads::{lock, wait_while, workers};
use crate::transport::http::Endpoint;

/// A handler that blocks is noticed within two of these.
const TICK: Duration = Duration::from_millis(1);
/// A request that takes longer has held the loop up. Calling a new leader costs a small part of this.
const QUICK: Duration = Duration::from_micros(200);
/// After a hold-up, leaders are replaced in advance for this many times as long.
/// So the loop loses at most about that fraction of its time to slow handlers.
const CAUTION: u32 = 20;
/// So many threads beyond the cores may be in a request just because they lost their turn. More must be waiting.
const PREEMPTED: usize = 4;
/// While more requests than this hold threads, a further one has only [`PATIENCE`] to arrive.
const CROWD: usize = 1024;
/// No connection has this number.
const WAKER: Token = Token(0);

pub(crate) fn start(
    endpoint: &Arc<Endpoint>,
    connections: &Arc<Connections>,
) -> io::Result<Box<dyn Scheduler>> {
    let poll = Poll::new()?;
    let event_loop = Arc::new(EventLoop {
        endpoint: Arc::clone(endpoint),
        connections: Arc::clone(connections),
        registry: poll.registry().try_clone()?,
        waker: Waker::new(poll.registry(), WAKER)?,
        cores: thread::available_parallelism().map_or(1, NonZeroUsize::get),
        state: Mutex::new(State {
            poller: Some((poll, Events::with_capacity(1024))),
            ..State::default()
        }),
        work_began: Condvar::new(),
    });
    let own = Arc::clone(&event_loop);
    let supervise = workers::in_current_runtime(Box::new(move || own.supervise()));
    thread::Builder::new().name("litemcp".to_owned()).spawn(supervise)?;
    Ok(Box::new(Running(event_loop)))
}

/// The loop stops when this is dropped.
struct Running(Arc<EventLoop>);

struct EventLoop {
    endpoint: Arc<Endpoint>,
    connections: Arc<Connections>,
    registry: Registry,
    waker: Waker,
    cores: usize,
    state: Mutex<State>,
    work_began: Condvar,
}

#[derive(Default)]
struct State {
    /// Absent while a thread is polling.
    poller: Option<(Poll, Events)>,
    /// No token is used twice, so a socket that has gone to a subscription can stay registered.
    slots: HashMap<Token, Slot>,
    /// In the order in which their input arrived.
    ready: VecDeque<Connection>,
    /// How many requests have been taken, and how many are being served.
    taken: u64,
    serving: usize,
    /// The number of the newest thread.
    leader: u64,
    is_leader_coming: bool,
    cautious_until: Option<Instant>,
    no_yield_until: Option<Instant>,
    is_supervisor_asleep: bool,
    is_stopped: bool,
}

#[derive(Default)]
struct Slot {
    /// Absent while it is ready, or being served.
    idle: Option<Connection>,
    /// The poller reports input only as it arrives. This is set if the next read may leave some behind.
    may_miss_input: bool,
}

impl Scheduler for Running {
    fn start(&self, connection: Connection) -> bool {
        let (token, stream) = (token_of(&connection), connection.permit.stream());
        let mut state = lock(&self.0.state);
        let register = |stream: Arc<TcpStream>| {
            self.0.registry.register(&mut SourceFd(&stream.as_raw_fd()), token, Interest::READABLE)
        };
        if !matches!(stream.map(register), Some(Ok(()))) {
            return false;
        }
        state.slots.insert(token, Slot { idle: Some(connection), may_miss_input: false });
        true
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        (state.is_stopped, state.slots, state.ready) = (true, HashMap::new(), VecDeque::new());
        self.0.work_began.notify_one();
        let _ = self.0.waker.wake();
    }
}

type Guard<'l> = MutexGuard<'l, State>;

impl EventLoop {
    fn lead(self: &Arc<Self>) {
        let (mut responder, mut state) = (Responder::new(&self.endpoint), self.give_way());
        (state.leader, state.is_leader_coming) = (state.leader + 1, false);
        let (own, mut now) = (state.leader, Instant::now());
        while !state.is_stopped && (state.leader == own || self.has_work_for_a_free_core(&state)) {
            let Some(mut connection) = state.ready.pop_front() else {
                let Some(poller) = state.poller.take() else { return };
                // Any thread that comes in the meantime finds the poller taken, and leaves.
                state = self.poll(state, poller, None);
                (state.leader, now) = (own, Instant::now());
                continue;
            };
            (state.taken, state.serving) = (state.taken + 1, state.serving + 1);
            let (taken, began, limit) =
                (state.taken, now, self.endpoint.settings.limits.io_timeout);
            connection.io_timeout = if state.serving > CROWD { limit.min(PATIENCE) } else { limit };
            if std::mem::take(&mut state.is_supervisor_asleep) {
                self.work_began.notify_one();
            }
            if state.cautious_until.is_some_and(|until| now < until)
                || self.are_handlers_waiting(&state)
                || self.has_work_for_a_free_core(&state)
            {
                self.call_leader(state);
            } else {
                drop(state);
            }

            let stays_open = serve(&mut responder, &mut connection);
            (state, now) = (lock(&self.state), Instant::now());
            state.serving -= 1;
            if state.taken == taken && now - began > QUICK {
                state.note_hold_up(now - began);
            }
            self.put_back(&mut state, connection, stays_open);
        }
    }

    /// The last leader may have lost its core to this thread. It goes first, or threads would pile up on a busy core.
    fn give_way(&self) -> Guard<'_> {
        let mut state = lock(&self.state);
        loop {
            let (seen, began) = (state.taken, Instant::now());
            let is_needed = self.are_handlers_waiting(&state);
            if is_needed && Some(began) < state.no_yield_until {
                return state;
            }
            drop(state);
            thread::yield_now();
            state = lock(&self.state);
            // Each request then needs a new leader, which cannot afford to give other work a whole time slice.
            if is_needed && began.elapsed() > TICK {
                state.no_yield_until = Some(Instant::now() + CAUTION * TICK);
            }
            if is_needed || state.taken == seen {
                return state;
            }
        }
    }

    fn are_handlers_waiting(&self, state: &State) -> bool {
        state.serving > self.cores + PREEMPTED
    }

    fn has_work_for_a_free_core(&self, state: &State) -> bool {
        !state.ready.is_empty() && state.serving < self.cores
    }

    /// Says `false` if the system has no thread.
    fn call_leader(self: &Arc<Self>, mut state: Guard<'_>) -> bool {
        if state.poller.is_none() || std::mem::replace(&mut state.is_leader_coming, true) {
            return true;
        }
        drop(state);
        let this = Arc::clone(self);
        let started = self.endpoint.dispatcher.workers.run(Box::new(move || this.lead()));
        started.inspect_err(|_| lock(&self.state).is_leader_coming = false).is_ok()
    }

    fn poll<'l>(
        &'l self,
        state: Guard<'l>,
        (mut poll, mut events): (Poll, Events),
        timeout: Option<Duration>,
    ) -> Guard<'l> {
        drop(state);
        // It fails only when a signal interrupts it, and then has no events.
        let _ = poll.poll(&mut events, timeout);
        let mut guard = lock(&self.state);
        let state = &mut *guard;
        for event in &events {
            if let Some(slot) = state.slots.get_mut(&event.token()) {
                slot.may_miss_input |= slot.idle.is_none() || event.is_read_closed();
                state.ready.extend(slot.idle.take().inspect(|one| one.permit.set_busy()));
            }
        }
        state.poller = Some((poll, events));
        guard
    }

    fn put_back(&self, state: &mut State, connection: Connection, stays_open: bool) {
        let token = token_of(&connection);
        let Some(slot) = state.slots.get_mut(&token).filter(|_| stays_open) else {
            return state.forget(token);
        };
        if (std::mem::take(&mut slot.may_miss_input) || connection.may_have_input)
            && let Some(stream) = connection.permit.stream()
        {
            // This makes the poller look at the socket again.
            let mut source = SourceFd(&stream.as_raw_fd());
            let _ = self.registry.reregister(&mut source, token, Interest::READABLE);
        }
        connection.permit.set_idle();
        slot.idle = Some(connection);
    }

    /// Replaces a leader that is held up, and closes connections that have been idle for too long.
    fn supervise(self: &Arc<Self>) {
        let idle_timeout = self.endpoint.settings.limits.idle_timeout;
        let (mut state, mut seen, mut moved_at) = (lock(&self.state), 0, Instant::now());
        while !state.is_stopped {
            let is_still = std::mem::replace(&mut seen, state.taken) == state.taken;
            let is_polling = state.poller.is_none();
            if is_still && !is_polling {
                state.note_hold_up(TICK);
                if !self.call_leader(state) && moved_at.elapsed() > PATIENCE {
                    self.refuse_ready();
                }
            } else {
                (state.is_supervisor_asleep, moved_at) = (is_still, Instant::now());
                drop(state);
            }
            let next_expiry = self.connections.evict_idle_for(idle_timeout);
            let is_asleep = |state: &mut State| state.is_supervisor_asleep && !state.is_stopped;
            drop(wait_while(&self.work_began, lock(&self.state), next_expiry, is_asleep));
            thread::sleep(TICK);
            state = lock(&self.state);
        }
    }

    /// With no thread to serve them, clients are told so, and probes are still answered.
    fn refuse_ready(&self) {
        let mut state = lock(&self.state);
        if let Some(poller) = state.poller.take() {
            state = self.poll(state, poller, Some(Duration::ZERO));
        }
        while let Some(connection) = state.ready.pop_front() {
            state.forget(token_of(&connection));
            connection.permit.close(Some(out_of_threads()));
        }
    }
}

impl State {
    fn note_hold_up(&mut self, time: Duration) {
        let until = Instant::now() + CAUTION * time.min(TICK);
        self.cautious_until = self.cautious_until.max(Some(until));
    }

    fn forget(&mut self, token: Token) {
        self.slots.remove(&token);
        self.slots.shrink_to(4 * self.slots.len());
        self.ready.shrink_to(4 * self.slots.len());
    }
}

/// Says whether it stays open.
fn serve(responder: &mut Responder<'_>, connection: &mut Connection) -> bool {
    // The last request may have taken the input that the poller saw, so this must not wait for long.
    match responder.receive(connection, TICK) {
        Ok(()) | Err(NoInput::TimedOut) => responder.answer_all(connection),
        Err(NoInput::Ended) => {
            connection.permit.close_now();
            false
        }
    }
}

fn token_of(connection: &Connection) -> Token {
    Token(connection.permit.number)
}
