//! Short notices on a topic, for whoever watches it in this process or in a replica.
//!
//! On the store's channel, a signal is `v1.` and then the JSON `[origin, topic, text]`.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::thread;
use std::time::Duration;

use super::storage::{Storage, decode, encode};
use crate::threads::{OnDemand, catch, lock, workers};

const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// How long a server that starts waits for its subscription, so that it misses nothing.
const SUBSCRIPTION_PATIENCE: Duration = Duration::from_secs(5);
/// Past this, all that are waiting give way to one which says that some were lost.
const MAX_UNSENT_BYTES: usize = 1 << 20;

/// It gets `None` when signals may have been lost.
type Watcher = Arc<dyn Fn(Option<&str>) + Send + Sync>;

#[derive(Default)]
pub(super) struct Signals {
    /// Tells this process's signals from the others'. Absent if there are no others.
    origin: OnceLock<String>,
    watchers: Mutex<Watchers>,
    outbox: Mutex<Outbox>,
    publisher: OnDemand,
    /// Whether the last probe has failed.
    is_in_outage: AtomicBool,
}

#[derive(Default)]
struct Watchers {
    by_topic: BTreeMap<(String, u64), Watcher>,
    last_number: u64,
}

#[derive(Default)]
struct Outbox {
    unsent: VecDeque<Vec<u8>>,
    bytes: usize,
}

/// Dropping it ends the watch.
pub(crate) struct Watch {
    storage: Weak<Storage>,
    key: (String, u64),
}

impl Signals {
    pub(super) fn origin(&self) -> &str {
        self.origin.get().map_or("", String::as_str)
    }
}

impl Storage {
    /// `watcher` runs on the thread of whoever signals, or on the one that hears the replicas.
    pub(crate) fn watch(
        self: &Arc<Self>,
        topic: &str,
        watcher: impl Fn(Option<&str>) + Send + Sync + 'static,
    ) -> Watch {
        let mut watchers = lock(&self.signals.watchers);
        watchers.last_number += 1;
        let key = (topic.to_owned(), watchers.last_number);
        watchers.by_topic.insert(key.clone(), Arc::new(watcher));
        Watch { storage: Arc::downgrade(self), key }
    }

    /// Tells the watchers in this process.
    #[inline]
    pub(crate) fn signal_here(&self, topic: &str, text: &str) {
        let watchers = lock(&self.signals.watchers);
        if watchers.by_topic.is_empty() {
            return;
        }
        let own = watchers.by_topic.range((topic.to_owned(), 0)..=(topic.to_owned(), u64::MAX));
        let own: Vec<_> = own.map(|(_, watcher)| Arc::clone(watcher)).collect();
        drop(watchers);
        tell(own, Some(text));
    }

    /// Tells the watchers everywhere. The replicas have been told when it returns, unless the store
    /// is down.
    pub(crate) fn signal(self: &Arc<Self>, topic: &str, text: &str) {
        self.signal_here(topic, text);
        let Some(message) = self.message(topic, text) else { return };
        if self.is_down() || self.attempt(|store| store.publish(&self.prefix, &message)).is_err() {
            self.signal_replicas(topic, text);
        }
    }

    /// Has another thread tell the replicas, as soon as the store lets it.
    #[inline]
    pub(crate) fn signal_replicas(self: &Arc<Self>, topic: &str, text: &str) {
        let Some(mut message) = self.message(topic, text) else { return };
        let mut outbox = lock(&self.signals.outbox);
        if outbox.bytes + message.len() > MAX_UNSENT_BYTES {
            (outbox.unsent, outbox.bytes, message) = (VecDeque::new(), 0, b"lost".to_vec());
        }
        outbox.bytes += message.len();
        outbox.unsent.push_back(message);
        let storage = Arc::downgrade(self);
        self.signals.publisher.run(move || send_all(&storage));
    }

    #[inline]
    fn message(&self, topic: &str, text: &str) -> Option<Vec<u8>> {
        encode(&(self.signals.origin.get()?, topic, text))
    }

    /// Starts the thread that hears the replicas and notices whether the store is up.
    #[inline]
    pub(super) fn join_replicas(self: &Arc<Self>) {
        self.signals.origin.get_or_init(|| format!("{:x}", RandomState::new().hash_one(0)));
        let (storage, (tried, first_attempt)) = (Arc::downgrade(self), mpsc::channel());
        workers::shared().run_or_defer(Box::new(move || hear_all(&storage, tried)));
        let _ = first_attempt.recv_timeout(SUBSCRIPTION_PATIENCE);
    }

    #[inline]
    fn hear(&self, message: &[u8]) {
        match decode::<(String, String, String)>(message) {
            Ok((origin, ..)) if Some(&origin) == self.signals.origin.get() => {}
            Ok((_, topic, text)) => self.signal_here(&topic, &text),
            Err(_) => self.report_loss(),
        }
    }

    fn report_loss(&self) {
        let all = lock(&self.signals.watchers).by_topic.values().cloned().collect();
        tell(all, None);
    }

    fn probe(&self) {
        let failure = self.read(&self.prefix).err();
        // The first probe may come before there is anybody to tell.
        if let Some(report) = self.on_outage.get()
            && !self.signals.is_in_outage.swap(failure.is_some(), Relaxed)
            && let Some(error) = failure
        {
            report(&error);
        }
    }
}

fn tell(watchers: Vec<Watcher>, text: Option<&str>) {
    for watcher in watchers {
        let _ = catch(move || watcher(text));
    }
}

/// It ends once the outbox is empty, or the server is gone.
#[inline]
fn send_all(storage: &Weak<Storage>) {
    let mut failed = None;
    while let Some(storage) = storage.upgrade() {
        let mut outbox = lock(&storage.signals.outbox);
        let next = || outbox.unsent.pop_front().inspect(|next| outbox.bytes -= next.len());
        let Some(message) = failed.take().or_else(next) else {
            return;
        };
        drop(outbox);
        if storage.attempt(|store| store.publish(&storage.prefix, &message)).is_err() {
            failed = Some(message);
            thread::sleep(RETRY_INTERVAL);
        }
    }
}

/// It ends once it is the last to hold the storage. Dropping `tried` lets the server start.
#[inline]
fn hear_all(storage: &Weak<Storage>, tried: mpsc::Sender<()>) {
    let mut tried = Some(tried);
    while let Some(storage) = storage.upgrade() {
        let mut has_gap = tried.is_none();
        let mut hear = |message: Option<&[u8]>| {
            tried = None;
            if message.is_none() || storage.is_down() {
                storage.probe();
            }
            if std::mem::take(&mut has_gap) {
                storage.report_loss();
            }
            message.inspect(|message| storage.hear(message));
            if Arc::strong_count(&storage) > 1 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let _ = catch(|| storage.store().subscribe(&storage.prefix, &mut hear));
        tried = None;
        storage.probe();
        drop(storage);
        thread::sleep(RETRY_INTERVAL);
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        if let Some(storage) = self.storage.upgrade() {
            // Dropped outside the lock, since it may own another watch.
            let _watcher = lock(&storage.signals.watchers).by_topic.remove(&self.key);
        }
    }
}

/// Lets the thread that made it sleep until a signal comes. Signals can be lost, so it also wakes by
/// itself: soon at first, and then less often.
pub(crate) struct Waiter {
    _watch: Watch,
    pause: Duration,
}

impl Waiter {
    pub(crate) fn new(storage: &Arc<Storage>, topic: &str) -> Self {
        let sleeper = thread::current();
        Self { _watch: storage.watch(topic, move |_| sleeper.unpark()), pause: Duration::ZERO }
    }

    /// The first wait is none, since a signal may have come before the waiter was there.
    pub(crate) fn wait(&mut self, at_most: Duration) {
        thread::park_timeout(self.pause.min(at_most));
        self.pause = (self.pause * 2).clamp(Duration::from_millis(5), RETRY_INTERVAL);
    }
}
