//! The open connections of a server, and which of them are idle.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use super::closer::Closer;
use crate::threads::{lock, wait_while};
use crate::transport::http::response::Response;

// The state of a connection is one number, so that it changes atomically. Below `BUSY`, it is the
// time in microseconds since which the connection has been idle.
/// It is reading or answering a request.
const BUSY: u64 = u64::MAX - 2;
/// It was evicted just as a request arrived, and counts against the limit until that is answered.
const FINISHING: u64 = u64::MAX - 1;
/// It was evicted, and no longer counts against the limit.
const CLOSING: u64 = u64::MAX;

/// A connection that has been idle for less may have a request on its way, and the client of a busy one may
/// just have left. So a new connection waits up to this long for another permit.
pub(super) const PATIENCE: Duration = Duration::from_millis(250);

/// On Windows it does not (rust-lang/rust#121594), so there an idle thread looks for itself.
pub(super) const SHUTDOWN_WAKES_READS: bool = cfg!(unix);

#[derive(PartialEq)]
pub(super) enum Room {
    Made,
    OnlyNewOnesIdle,
    AllBusy,
}

pub(crate) struct Connections {
    open: Mutex<Open>,
    one_closed: Condvar,
    pub(super) draining: AtomicBool,
    pub(super) closer: Closer,
    epoch: Instant,
}

#[derive(Default)]
struct Open {
    by_number: HashMap<usize, Arc<Permit>>,
    last_number: usize,
    /// How many of them are `CLOSING`.
    closing: usize,
    /// Every idle connection, by a time at which it became idle and by its number. A request does
    /// not update this, so that it needs no lock; eviction corrects the entries that it meets.
    queue: BTreeMap<(u64, usize), Arc<Permit>>,
}

pub(super) struct Permit {
    pub(super) number: usize,
    /// Absent once the socket has been taken from a thread that is stuck in a handler.
    stream: Mutex<Option<Arc<TcpStream>>>,
    state: AtomicU64,
    /// Its state until its first request arrives.
    accepted_at: u64,
    /// Its time in the queue, or `BUSY` if it is not in it.
    queued_at: AtomicU64,
    pub(super) connections: Arc<Connections>,
}

impl Connections {
    pub(super) fn new() -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            open: Mutex::default(),
            one_closed: Condvar::new(),
            draining: AtomicBool::new(false),
            closer: Closer::start()?,
            epoch: Instant::now(),
        }))
    }

    /// Microseconds since the server was made.
    pub(super) fn clock(&self) -> u64 {
        self.time_before(Duration::ZERO)
    }

    fn time_before(&self, span: Duration) -> u64 {
        u64::try_from(self.epoch.elapsed().saturating_sub(span).as_micros()).unwrap_or(0)
    }

    /// How soon a connection will have been idle for `span`, at the earliest.
    fn time_until_idle_for(&self, span: Duration, open: &Open) -> Duration {
        let since = open.queue.keys().next().map(|&(since, _)| Duration::from_micros(since));
        since.map_or(span, |since| span.saturating_sub(self.epoch.elapsed().saturating_sub(since)))
    }

    /// At the limit, it evicts the connection that has been idle longest. `None` means that every
    /// connection is busy.
    pub(super) fn acquire(
        self: &Arc<Self>,
        stream: Arc<TcpStream>,
        arrived: Instant,
        limit: usize,
    ) -> Option<Arc<Permit>> {
        let mut open = lock(&self.open);
        while open.is_full(limit)
            && !open.evict_idle_before(self.time_before(PATIENCE))
            && let Some(left) = PATIENCE.checked_sub(arrived.elapsed())
        {
            let pause = left.min(self.time_until_idle_for(PATIENCE, &open));
            open = wait_while(&self.one_closed, open, pause, |open| open.is_full(limit));
        }
        if !open.find_room(limit) {
            return None;
        }
        open.last_number += 1;
        let accepted_at = self.clock();
        let permit = Arc::new(Permit {
            number: open.last_number,
            stream: Mutex::new(Some(stream)),
            state: accepted_at.into(),
            accepted_at,
            queued_at: BUSY.into(),
            connections: Arc::clone(self),
        });
        open.by_number.insert(permit.number, Arc::clone(&permit));
        open.enqueue(&permit);
        Some(permit)
    }

    /// Frees a descriptor and a thread by evicting an idle connection, and waits a moment for them.
    ///
    /// A new connection is spared for [`PATIENCE`], since its first request is on its way, and a client does not
    /// send that one again.
    pub(super) fn make_room(&self, patience: Duration) -> Room {
        let mut open = lock(&self.open);
        let count = open.by_number.len();
        if !open.evict_idle(BUSY, self.time_before(PATIENCE)) {
            return if open.queue.is_empty() { Room::AllBusy } else { Room::OnlyNewOnesIdle };
        }
        drop(wait_while(&self.one_closed, open, patience, |open| open.by_number.len() >= count));
        Room::Made
    }

    /// Evicts each connection that has been idle for `span`, and says how soon the next will have been.
    pub(super) fn evict_idle_for(&self, span: Duration) -> Duration {
        let mut open = lock(&self.open);
        while open.evict_idle_before(self.time_before(span)) {}
        self.time_until_idle_for(span, &open)
    }

    /// Closes each connection once it has been idle for `grace`, and the rest at the deadline.
    pub(super) fn drain(&self, grace: Duration, deadline: Instant) {
        let mut open = loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let pause = self.evict_idle_for(grace).min(left);
            let is_in_use = |open: &mut Open| !open.by_number.is_empty();
            let mut open = wait_while(&self.one_closed, lock(&self.open), pause, is_in_use);
            if left.is_zero() || !is_in_use(&mut open) {
                break open;
            }
        };
        for stream in
            std::mem::take(&mut *open).by_number.values().filter_map(|permit| permit.stream())
        {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

pub(super) fn all_busy(limit: usize) -> Response {
    Response::busy(format!("all {limit} connections are busy (`max_connections`)"))
}

pub(super) fn out_of_threads() -> Response {
    Response::busy("the server is out of threads")
}

impl Open {
    fn is_full(&self, limit: usize) -> bool {
        self.by_number.len() - self.closing >= limit
    }

    fn find_room(&mut self, limit: usize) -> bool {
        !self.is_full(limit) || self.evict_idle_before(BUSY)
    }

    /// Puts it into the queue if it is idle, and is not there.
    fn enqueue(&mut self, permit: &Arc<Permit>) {
        let since = permit.state.load(SeqCst);
        if since < BUSY
            && permit.queued_at.load(SeqCst) == BUSY
            && self.by_number.contains_key(&permit.number)
        {
            permit.queued_at.store(since, SeqCst);
            self.queue.insert((since, permit.number), Arc::clone(permit));
        }
    }

    /// Evicts the connection that has been idle longest, if that is since before `time`.
    fn evict_idle_before(&mut self, time: u64) -> bool {
        self.evict_idle(time, BUSY)
    }

    /// The same, but it spares those that were accepted from `spared_from` on and have had no request.
    fn evict_idle(&mut self, time: u64, spared_from: u64) -> bool {
        let is_spared = |permit: &Permit| {
            permit.accepted_at >= spared_from && permit.state.load(SeqCst) == permit.accepted_at
        };
        while let Some((&(since, number), _)) =
            self.queue.iter().find(|(_, permit)| !is_spared(permit))
            && since < time
            && let Some(permit) = self.queue.remove(&(since, number))
        {
            permit.queued_at.store(BUSY, SeqCst);
            if permit.state.compare_exchange(since, CLOSING, SeqCst, SeqCst).is_ok() {
                self.closing += 1;
                // This wakes its thread, which still answers a request that has just arrived.
                let _ = permit
                    .stream()
                    .filter(|_| SHUTDOWN_WAKES_READS)
                    .map(|stream| stream.shutdown(Shutdown::Read));
                return true;
            }
            self.enqueue(&permit);
        }
        false
    }
}

impl Permit {
    pub(super) fn stream(&self) -> Option<Arc<TcpStream>> {
        lock(&self.stream).clone()
    }

    /// Leaves, and has the socket closed once the client has had its response, or `refusal`.
    pub(super) fn close(&self, refusal: Option<Response>) {
        if let Some(stream) = lock(&self.stream).take() {
            self.connections.closer.close(stream, refusal);
        }
        self.leave();
    }

    /// Leaves, and lets go of the socket.
    pub(super) fn close_now(&self) {
        lock(&self.stream).take();
        self.leave();
    }

    pub(super) fn set_idle(self: &Arc<Self>) {
        self.set_idle_since(self.connections.clock());
    }

    /// Makes it idle as it was on arrival, so that it is still spared for its first request.
    pub(super) fn set_new(self: &Arc<Self>) {
        self.set_idle_since(self.accepted_at);
    }

    fn set_idle_since(self: &Arc<Self>, time: u64) {
        let _ = self.state.compare_exchange(BUSY, time, SeqCst, SeqCst);
        if self.queued_at.load(SeqCst) == BUSY {
            lock(&self.connections.open).enqueue(self);
        }
    }

    pub(super) fn set_busy(&self) {
        self.state.fetch_max(BUSY, SeqCst);
    }

    /// Whether it may serve the request that has arrived. One that was evicted must find room again.
    pub(super) fn is_still_valid(&self, limit: usize) -> bool {
        if self.state.load(SeqCst) != CLOSING {
            return true;
        }
        let mut open = lock(&self.connections.open);
        let has_room = open.by_number.contains_key(&self.number) && open.find_room(limit);
        if has_room {
            self.state.store(FINISHING, SeqCst);
            open.closing -= 1;
        }
        has_room
    }

    /// Whether the server has stopped reading from it.
    pub(super) fn is_closing(&self) -> bool {
        self.state.load(SeqCst) >= FINISHING
    }

    pub(super) fn may_continue(&self) -> bool {
        !self.is_closing() && !self.connections.draining.load(SeqCst)
    }

    /// Frees it for another connection.
    pub(super) fn leave(&self) {
        let mut open = lock(&self.connections.open);
        if open.by_number.remove(&self.number).is_some() {
            open.closing -= usize::from(self.state.load(SeqCst) == CLOSING);
            open.queue.remove(&(self.queued_at.load(SeqCst), self.number));
        }
        let room = 4 * open.by_number.len();
        open.by_number.shrink_to(room);
        drop(open);
        self.connections.one_closed.notify_all();
    }
}
