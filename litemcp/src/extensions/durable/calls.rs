//! The durable calls of one server: reads their records, changes them, and claims them for a run.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::lease::{CANCELLED, Lease};
use super::permits::{Permit, Permits};
use super::record::{Ending, Record, State, milliseconds};
use super::renewer::Renewer;
use super::{RecordKey, Settings};
use crate::access::Caller;
use crate::dispatch::Dispatcher;
use crate::error::{ErrorCode, ToolError};
use crate::extensions::elicitation::digest;
use crate::extensions::store::{Journal, Storage, decode};
use crate::handler::Sender;

/// A process that has just started cannot know whether the store was away a moment ago.
const LONGEST_GRACE_AT_START: Duration = Duration::from_secs(2);

pub(crate) struct Calls {
    pub(crate) storage: Arc<Storage>,
    pub(crate) settings: Settings,
    /// Why the store may forget an idempotency key, with what to do about it.
    pub(crate) unfit_for_keys: Option<String>,
    renewer: Arc<Renewer>,
    pub(crate) permits: Arc<Permits>,
    /// With a count, it names each run of this server.
    origin: u64,
    runs: AtomicU64,
}

/// A record as it was read.
pub(crate) struct Found {
    pub(crate) record: Record,
    /// Whether its run has lost its process, or its questions have waited too long.
    pub(crate) has_lapsed: bool,
    bytes: Vec<u8>,
    time_left: Duration,
}

impl Calls {
    pub(crate) fn of(dispatcher: &Dispatcher) -> &Self {
        dispatcher.extensions.get_or_insert_with(|| Self::new(dispatcher))
    }

    fn new(dispatcher: &Dispatcher) -> Self {
        let settings: Settings = dispatcher.extensions.get().copied().unwrap_or_default();
        let storage = Arc::clone(Storage::of(dispatcher));
        let in_memory = "a restart would forget its keys; add `.store(Sqlite::open(\"calls.db\")?)`, \
            or accept that with `.store(Memory::new())`";
        let loss =
            storage.store().data_loss().map(|why| format!("the store may forget its keys; {why}"));
        let why = if storage.is_shared() { loss } else { Some(in_memory.to_owned()) };
        let unfit_for_keys = why.map(|why| format!("it is retry-safe, but {why}"));
        Self {
            unfit_for_keys,
            renewer: Renewer::new(settings.lease),
            permits: Permits::new(settings),
            origin: RandomState::new().hash_one(0),
            runs: 0.into(),
            storage,
            settings,
        }
    }

    pub(crate) fn find(&self, record_key: &RecordKey) -> Result<Option<Found>, ToolError> {
        let Some((bytes, time_left)) = self.storage.read(record_key.as_str())? else {
            return Ok(None);
        };
        let mut record = Record::decode(&bytes)?;
        let is_late = record.lifetime_ms.saturating_sub(milliseconds(time_left)) >= record.lease_ms;
        let has_lapsed = match (&record.state, self.renewer.get(&record.run)) {
            (State::Ended(_), _) => false,
            (State::Waiting(_), _) => is_late,
            // A run of this very process is alive, and knows more than the store does.
            (State::Running(_), Some(own)) => {
                own.update(&mut record);
                false
            }
            (State::Running(_), None) => {
                is_late && self.could_renew(Duration::from_millis(record.lease_ms))
            }
        };
        if has_lapsed && matches!(record.state, State::Running(_)) {
            for step in
                Journal::take_over(&self.storage, record_key.as_str(), record.as_base(&bytes))?
            {
                record.carried.add_steps(&decode(&step)?);
            }
        }
        Ok(Some(Found { record, has_lapsed, bytes, time_left }))
    }

    /// Whether a live process would have renewed such a lease by now. None can while the store is away.
    fn could_renew(&self, lease: Duration) -> bool {
        self.storage.has_worked_for(lease)
            && self.settings.started.elapsed() >= (lease / 3).min(LONGEST_GRACE_AT_START)
    }

    /// The task with this id. Another caller's is like one that does not exist.
    pub(crate) fn find_task(
        &self,
        id: &str,
        caller: Option<&Caller>,
    ) -> Result<Option<(RecordKey, Found)>, ToolError> {
        let Some((record_key, secret)) = RecordKey::of_task(&self.storage, id) else {
            return Ok(None);
        };
        // Comparing hashes takes no longer for a guess that starts rightly.
        let is_own = |found: &Found| {
            found.record.belongs_to(caller) && digest(&found.record.secret()) == digest(&secret)
        };
        for record_key in [record_key, RecordKey::of_collected(&self.storage, secret)] {
            if let Some(found) = self.find(&record_key)?.filter(is_own) {
                return Ok(Some((record_key, found)));
            }
        }
        Ok(None)
    }

    /// Keeps a task that has been collected where its id still leads, so that its record key can be used again.
    pub(crate) fn keep_collected(&self, found: &Found) -> Result<(), ToolError> {
        let Some(secret) = &found.record.secret else { return Ok(()) };
        let (key, owner) = (RecordKey::of_collected(&self.storage, secret), found.record.owner());
        let bytes = Some(&*found.bytes);
        self.storage
            .swap_for(owner.as_deref(), key.as_str(), None, bytes, found.time_left)
            .map(drop)
    }

    pub(crate) fn remove(&self, record_key: &RecordKey, found: &Found) -> Result<bool, ToolError> {
        self.swap(record_key, Some(found), &found.record, None)
    }

    /// Puts the `bytes` of `record` in the place of `old`.
    fn swap(
        &self,
        key: &RecordKey,
        old: Option<&Found>,
        record: &Record,
        bytes: Option<&[u8]>,
    ) -> Result<bool, ToolError> {
        let (owner, old) = (record.owner(), old.map(|found| &*found.bytes));
        self.storage.swap_for(owner.as_deref(), key.as_str(), old, bytes, record.lifetime())
    }

    /// Writes what has been changed in `found`. Says `false` if another write has come first.
    pub(crate) fn save(
        &self,
        record_key: &RecordKey,
        found: &mut Found,
    ) -> Result<bool, ToolError> {
        let bytes = found.record.stamped()?;
        if !self.swap(record_key, Some(found), &found.record, Some(&bytes))? {
            return Ok(false);
        }
        (found.bytes, found.has_lapsed) = (bytes, false);
        self.storage.signal(record_key.as_str(), &found.record.run);
        Ok(true)
    }

    /// Ends a call in the place of its run, which then can no longer write.
    pub(crate) fn end(
        &self,
        record_key: &RecordKey,
        found: &mut Found,
        ending: Ending,
    ) -> Result<bool, ToolError> {
        let run = std::mem::replace(&mut found.record.run, self.next_run());
        let is_cancelled = matches!(ending, Ending::Cancelled);
        found.record.end(ending);
        let is_saved = self.save(record_key, found)?;
        if is_saved && is_cancelled {
            self.storage.signal(record_key.as_str(), &[CANCELLED, &run].concat());
        }
        Ok(is_saved)
    }

    /// Puts `record` in the place of `previous`, as running here. `None` if another write has come
    /// first. A task has a `permit`.
    pub(crate) fn claim(
        &self,
        record_key: &RecordKey,
        previous: Option<&Found>,
        mut record: Record,
        sender: &Sender,
        permit: Option<Permit>,
    ) -> Result<Option<Arc<Lease>>, ToolError> {
        let is_first_run = record.created == 0;
        (record.run, record.state) = (self.next_run(), State::Running(None));
        record.lease_ms = milliseconds(self.settings.lease);
        (record.is_spent, record.is_refusal) = (false, false);
        record.headers.extend(sender);
        let bytes = record.stamped()?;
        let swapped = self.swap(record_key, previous, &record, Some(&bytes));
        let (is_task, held) = (permit.is_some(), (record, bytes));
        let lease =
            || Lease::new(&self.storage, &self.renewer, record_key.clone(), held, sender, permit);
        match swapped {
            Ok(false) => Ok(None),
            Ok(true) => {
                let lease = lease();
                if is_task {
                    self.storage.signal(record_key.as_str(), lease.run());
                }
                Ok(Some(lease))
            }
            // The write may have arrived all the same, and must not pass for a run that has died.
            Err(error) => {
                if error.code() == ErrorCode::Upstream && is_first_run && self.renewer.has_room() {
                    lease().disown(error.clone());
                }
                Err(error)
            }
        }
    }

    fn next_run(&self) -> String {
        format!("{:x}-{:x}", self.origin, self.runs.fetch_add(1, Relaxed))
    }

    /// Lets other processes go on with the tasks that may be run again.
    pub(crate) fn hand_over(&self) {
        for lease in self.renewer.all().into_iter().filter(|lease| lease.is_movable()) {
            lease.give_up();
        }
    }

    /// Waits until each run has been recorded and has returned, but not past `deadline`. One that has
    /// been handed over gets only a moment to clean up.
    pub(crate) fn await_end(&self, dispatcher: &Dispatcher, deadline: Instant) {
        let is_running = || self.renewer.all().iter().any(|lease| lease.has_run.load(Relaxed));
        dispatcher.wait_while(deadline, &is_running);
        let moment = Instant::now() + Duration::from_secs(1);
        dispatcher.wait_while(deadline.min(moment), &|| !self.permits.are_all_free());
    }
}
