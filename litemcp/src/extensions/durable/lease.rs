//! One run's right to write its call's record.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::RecordKey;
use super::permits::Permit;
use super::record::{Ending, Progress, Record, State};
use super::renewer::Renewer;
use crate::error::{ErrorCode, ToolError};
use crate::extensions::elicitation::Carried;
use crate::extensions::store::{Journal, MAX_RECORD_BYTES, Storage, Watch, encode};
use crate::handler::Sender;
use crate::text::shorten;
use crate::threads::lock;

/// With a run's name after it, the signal that cancels that run. Any other names the run that the record names.
pub(crate) const CANCELLED: &str = "cancelled ";
/// Progress is written no more often, and still less often for a large record.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
const PROGRESS_INTERVAL_PER_BYTE: Duration = Duration::from_micros(2);
/// How long an outcome waits in this process for a store that is full, and how often it is offered.
const LONGEST_WAIT_FOR_ROOM: Duration = Duration::from_secs(600);
const ROOM_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Lease {
    storage: Arc<Storage>,
    renewer: Arc<Renewer>,
    record_key: RecordKey,
    run: String,
    owner: Option<String>,
    /// The head and the caller of the request that has started the run.
    sender: Sender,
    permit: Mutex<Option<Permit>>,
    /// Locked during each write.
    held: Mutex<Held>,
    progress: Mutex<Option<Progress>>,
    /// Whether the record is no longer this run's, so that its work is not wanted.
    is_lost: AtomicBool,
    /// Whether a signal suggests that it is.
    is_doubted: AtomicBool,
    is_movable: AtomicBool,
    /// Whether the store has had no room for its last change.
    lacks_room: AtomicBool,
    pub(crate) has_run: AtomicBool,
    /// Present for a task, which others may follow.
    watch: Option<Watch>,
}

struct Held {
    record: Record,
    /// What the store has, as far as is known.
    bytes: Vec<u8>,
    written: Instant,
    journal: Journal,
    phase: Phase,
    /// When the store first had no room for its last change, and when that was last tried.
    refused: Option<(Instant, Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Running,
    /// The record is as it will stay, but the store has yet to take it.
    Closing,
    Closed,
}

impl Lease {
    pub(crate) fn new(
        storage: &Arc<Storage>,
        renewer: &Arc<Renewer>,
        record_key: RecordKey,
        (record, bytes): (Record, Vec<u8>),
        sender: &Sender,
        permit: Option<Permit>,
    ) -> Arc<Self> {
        let (mut journal, written, phase) = (Journal::default(), Instant::now(), Phase::Running);
        journal.base = Some(record.as_base(&bytes));
        let lease = Arc::new_cyclic(|this: &Weak<Self>| Self {
            watch: permit.is_some().then(|| {
                let this = this.clone();
                storage.watch(record_key.as_str(), move |text| {
                    this.upgrade().inspect(|lease| lease.hear(text));
                })
            }),
            storage: Arc::clone(storage),
            renewer: Arc::clone(renewer),
            record_key,
            run: record.run.clone(),
            owner: record.owner(),
            sender: sender.without_sink(),
            permit: Mutex::new(permit),
            held: Mutex::new(Held { record, bytes, written, journal, phase, refused: None }),
            progress: Mutex::default(),
            is_lost: false.into(),
            is_doubted: false.into(),
            is_movable: false.into(),
            lacks_room: false.into(),
            has_run: true.into(),
        });
        renewer.add(&lease);
        lease
    }

    fn hear(&self, text: Option<&str>) {
        if text.and_then(|text| text.strip_prefix(CANCELLED)) == Some(&self.run) {
            self.is_lost.store(true, Relaxed);
            // Its handler may hang, and must not keep other tasks out.
            self.release_permit();
        } else if text != Some(&self.run) {
            self.is_doubted.store(true, Relaxed);
        }
    }

    pub(crate) fn run(&self) -> &str {
        &self.run
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }

    /// Says that a shutdown may give it up at once, since another process can run the call again.
    pub(crate) fn allow_moving(&self) {
        self.is_movable.store(true, Relaxed);
    }

    pub(crate) fn is_movable(&self) -> bool {
        self.is_movable.load(Relaxed)
    }

    /// A copy of the record as this run has it.
    pub(crate) fn record(&self) -> Record {
        lock(&self.held).record.clone()
    }

    /// Adds what the store does not have yet to a record that names this run.
    pub(crate) fn update(&self, record: &mut Record) {
        if self.lacks_room.load(Relaxed) {
            *record = self.record();
        } else if let Some(progress) = self.progress() {
            record.state = State::Running(Some(progress));
        }
        record.headers.extend(&self.sender);
    }

    fn progress(&self) -> Option<Progress> {
        lock(&self.progress).clone()
    }

    /// It reaches the store a moment later.
    pub(crate) fn report(&self, done: u64, total: Option<u64>, message: &str) {
        *lock(&self.progress) =
            Some(Progress { done, total, message: shorten(message, 500).into() });
    }

    /// Records a step that has finished. If the store is down or full, it goes with the next write.
    pub(crate) fn keep_step(&self, step: &Carried) -> Result<(), ToolError> {
        let mut held = lock(&self.held);
        if held.phase == Phase::Running {
            let Held { record, journal, .. } = &mut *held;
            let (headers, place) =
                (record.headers.clone(), (self.owner.as_deref(), self.record_key.as_str()));
            record.headers.extend(&self.sender);
            record.carried.add_steps(step);
            let entry = encode(step).filter(|_| record.headers == headers);
            if !entry.is_some_and(|entry| journal.append(&self.storage, place, entry))
                && let Err(error) = self.write(&mut held)
                && error.code() == ErrorCode::InvalidInput
            {
                held.record.carried.once.retain(|key, _| !step.once.contains_key(key));
                return Err(error);
            }
        }
        if self.is_lost() { Err("the call was cancelled".into()) } else { Ok(()) }
    }

    /// Fails if another process may be running the call again. If the commit `has_steps`, none may do so afterwards.
    /// It waits a lease for a store that is away.
    pub(crate) fn announce_commit(&self, has_steps: bool) -> Result<(), ToolError> {
        self.is_movable.store(false, Relaxed);
        let started = Instant::now();
        loop {
            let mut held = lock(&self.held);
            held.record.is_committing = has_steps && held.phase == Phase::Running;
            let written =
                if held.phase == Phase::Running { self.write(&mut held) } else { Ok(false) };
            match written {
                Ok(true) => return Ok(()),
                Ok(false) => return Err("the call was cancelled".into()),
                Err(error) if started.elapsed().as_millis() > held.record.lease_ms.into() => {
                    return Err(error);
                }
                Err(_) => drop(held),
            }
            std::thread::sleep(PROGRESS_INTERVAL);
        }
    }

    /// Makes the last change to the record, and says whether a client may be told of it. While the store is
    /// down it may not, since another process may end the call meanwhile. It is written once the store takes it.
    pub(crate) fn close(&self, change: impl FnOnce(&mut Record)) -> bool {
        let mut held = lock(&self.held);
        if held.phase != Phase::Running {
            return false;
        }
        change(&mut held.record);
        held.phase = Phase::Closing;
        self.write_last(&mut held)
    }

    /// Lets the lease lapse now, and cancels the handler.
    pub(crate) fn give_up(&self) {
        self.close(|record| {
            self.is_lost.store(true, Relaxed);
            record.lease_ms = 0;
        });
    }

    /// For a claim that may or may not have arrived: if it has, it is ended with `error`.
    pub(crate) fn disown(&self, error: ToolError) {
        self.has_run.store(false, Relaxed);
        let mut held = lock(&self.held);
        held.record.end_keeping_the_rest(Ending::Error(error));
        held.record.is_refusal = held.record.carried.steps() == 0;
        (held.record.is_spent, held.phase) = (true, Phase::Closing);
        self.release_permit();
    }

    /// Writes whatever is due.
    pub(crate) fn renew(&self, renewal: Duration) {
        // A thread that is writing renews it too.
        let Ok(mut held) = self.held.try_lock() else { return };
        let is_due =
            held.refused.is_none_or(|(_, last)| last.elapsed() >= ROOM_INTERVAL.min(renewal));
        if held.phase == Phase::Closing && !self.storage.is_down() && is_due {
            self.write_last(&mut held);
        }
        let (progress, age) = (self.progress(), held.written.elapsed());
        let size = u32::try_from(held.bytes.len()).unwrap_or(u32::MAX);
        let (Phase::Running, State::Running(recorded)) = (held.phase, &mut held.record.state)
        else {
            return;
        };
        let has_news =
            *recorded != progress && age >= PROGRESS_INTERVAL + PROGRESS_INTERVAL_PER_BYTE * size;
        if has_news || age >= renewal || self.is_doubted.swap(false, Relaxed) || self.is_lost() {
            let before = std::mem::replace(recorded, progress);
            match self.write(&mut held) {
                Ok(true) if has_news => self.signal(),
                Ok(_) => {}
                Err(error) => {
                    held.record.state = State::Running(before);
                    self.renew_if_full(&mut held, &error);
                }
            }
        }
    }

    fn write_last(&self, held: &mut Held) -> bool {
        let mut written = self.write(held);
        let has_waited =
            held.refused.is_some_and(|(first, _)| first.elapsed() >= LONGEST_WAIT_FOR_ROOM);
        if let Err(refusal) = &written
            && (refusal.code() == ErrorCode::InvalidInput
                || has_waited && refusal.code() == ErrorCode::RateLimited)
            && !matches!(held.record.state, State::Running(_))
        {
            held.record.end(Ending::Error(not_stored(refusal)));
            written = self.write(held);
        }
        match written {
            Ok(true) => self.retire(held),
            Err(error) if error.code() == ErrorCode::RateLimited => {
                let now = Instant::now();
                held.refused = Some((held.refused.map_or(now, |(first, _)| first), now));
                self.renew_if_full(held, &error);
                if self.lacks_room.swap(true, Relaxed) {
                    return true;
                }
            }
            _ => return false,
        }
        self.signal();
        true
    }

    /// A store that has no room for a change may still take the record again as it is.
    fn renew_if_full(&self, held: &mut Held, error: &ToolError) {
        let (same, lifetime) = (Some(&*held.bytes), held.record.lifetime());
        if error.code() == ErrorCode::RateLimited
            && self.storage.swap(self.record_key.as_str(), same, same, lifetime).is_ok()
        {
            held.written = Instant::now();
        }
    }

    /// Says whether the record was still this run's.
    fn write(&self, held: &mut Held) -> Result<bool, ToolError> {
        held.record.headers.extend(&self.sender);
        held.journal.base = None;
        let (key, bytes) = (self.record_key.as_str(), held.record.stamped()?);
        let (owner, lifetime) = (self.owner.as_deref(), held.record.lifetime());
        while !self.storage.swap_for(owner, key, Some(&held.bytes), Some(&bytes), lifetime)? {
            // A write that seemed to fail may have arrived.
            let current = self.storage.read(key)?.map(|(bytes, _)| (Record::decode(&bytes), bytes));
            match current {
                Some((Ok(record), bytes)) if record.run == self.run && bytes != held.bytes => {
                    if !matches!(record.state, State::Running(_)) {
                        return Ok(true);
                    }
                    held.bytes = bytes;
                }
                _ => {
                    self.is_lost.store(true, Relaxed);
                    self.release_permit();
                    self.retire(held);
                    return Ok(false);
                }
            }
        }
        held.journal.restart(held.record.as_base(&bytes), &self.storage, owner);
        (held.bytes, held.written) = (bytes, Instant::now());
        Ok(true)
    }

    fn retire(&self, held: &mut Held) {
        held.phase = Phase::Closed;
        self.renewer.remove(&self.run);
    }

    /// For a task whose thread has left the handler, or is no longer waited for.
    pub(crate) fn release_permit(&self) {
        *lock(&self.permit) = None;
    }

    /// Waiters on other replicas poll, so a quick call publishes no signal.
    fn signal(&self) {
        if self.watch.is_some() {
            self.storage.signal(self.record_key.as_str(), &self.run);
        } else {
            self.storage.signal_here(self.record_key.as_str(), &self.run);
        }
    }
}

fn not_stored(refusal: &ToolError) -> ToolError {
    let why = match refusal.code() {
        ErrorCode::RateLimited => "the server's store has no room for it".to_owned(),
        _ => {
            format!("it is too large to store, at more than {MAX_RECORD_BYTES} bytes; ask for less")
        }
    };
    ToolError::invalid_input(format!("the call has run, but its result is lost: {why}"))
}
