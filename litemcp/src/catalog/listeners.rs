//! Tells open `subscriptions/listen` requests what has changed.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};

use super::entry::Entry;
use super::snapshot::Snapshot;
use crate::access::{Caller, Shares, Shortage};
use crate::error::ToolError;
use crate::handler::Kind;
use crate::threads::lock;

/// The memory that the listeners' URIs may take together.
const MAX_URI_BYTES: usize = 64 << 20;
/// Each listener may take this much outside that sum, so that a few large ones shut nobody out.
const FREE_URI_BYTES: usize = 512;

#[derive(Clone, PartialEq)]
pub(crate) enum Change {
    List(Kind),
    /// The URI as the listener wrote it.
    Resource(Arc<str>),
}

/// What one client wants to hear of.
pub(crate) struct Interest {
    lists: Vec<Kind>,
    uris: Option<Vec<Watched>>,
}

pub(crate) struct Watched {
    /// It is the same for equivalent URIs. At worst, a collision announces a change that was none.
    pub(crate) key: u64,
    /// As it was written.
    pub(crate) uri: Arc<str>,
    /// Whether a guard or a read has allowed it. Without callers, neither need have.
    pub(crate) is_vetted: bool,
}

impl Interest {
    pub(crate) fn new(lists: Vec<Kind>, uris: Option<Vec<Watched>>) -> Self {
        Self { lists, uris }
    }

    pub(crate) fn lists(&self) -> &[Kind] {
        &self.lists
    }

    pub(crate) fn uris(&self) -> Option<Vec<&str>> {
        Some(self.uris.as_ref()?.iter().map(|one| &*one.uri).collect())
    }

    /// What counts against [`MAX_URI_BYTES`].
    fn charged_bytes(&self) -> usize {
        const OVERHEAD: usize = 64;
        let bytes: usize = self.uris.iter().flatten().map(|one| one.uri.len() + OVERHEAD).sum();
        bytes.saturating_sub(FREE_URI_BYTES)
    }
}

struct Listener {
    /// A session can change it.
    interest: Mutex<Arc<Interest>>,
    caller: Option<Caller>,
    queue: Mutex<Queue>,
}

impl Listener {
    fn interest(&self) -> Arc<Interest> {
        Arc::clone(&lock(&self.interest))
    }

    fn end(&self) {
        let mut queue = lock(&self.queue);
        queue.ended = true;
        queue.wake();
    }

    /// `entry` is the one that serves the URI.
    fn news_of(&self, watched: &Watched, entry: &Entry, catalog: &Snapshot) -> Option<Change> {
        let caller = self.caller.as_ref();
        let is_granted =
            watched.is_vetted || (caller.is_none() && !catalog.lookup()?.is_guarded(entry));
        (is_granted && entry.is_open_to(caller) && entry.exists_for(caller))
            .then(|| Change::Resource(Arc::clone(&watched.uri)))
    }
}

#[derive(Default)]
struct Queue {
    /// A change that is already waiting is not added again, so the interest bounds the length.
    changes: VecDeque<Change>,
    ended: bool,
    /// The thread that found the queue empty.
    waiting: Option<Thread>,
}

impl Queue {
    fn wake(&mut self) {
        self.waiting.take().inspect(Thread::unpark);
    }
}

#[derive(Default)]
pub(crate) struct Listeners(Arc<Mutex<All>>);

#[derive(Default)]
struct All {
    open: HashMap<u64, Arc<Listener>>,
    last_number: u64,
    permits: Shares,
    uri_bytes: Shares,
    ended: bool,
}

impl Listeners {
    #[cold]
    pub(crate) fn subscribe(
        &self,
        interest: Interest,
        caller: Option<Caller>,
        limit: usize,
    ) -> Result<Subscription, ToolError> {
        let (mut all, bytes) = (lock(&self.0), interest.charged_bytes());
        let holder = caller.as_ref().map(Caller::quota_key);
        all.permits.take(holder.as_deref(), 1, limit).map_err(|shortage| {
            ToolError::rate_limited(match shortage {
                Shortage::Limit => {
                    format!("{limit} clients are listening already (`max_subscriptions`)")
                }
                Shortage::Share => {
                    format!("you have as many subscriptions as one caller may, out of {limit} (`max_subscriptions`)")
                }
            })
        })?;
        if all.uri_bytes.take(holder.as_deref(), bytes, MAX_URI_BYTES).is_err() {
            all.permits.give_back(holder.as_deref(), 1);
            return Err(ToolError::rate_limited(format!(
                "too many URIs are subscribed to: they may take {MAX_URI_BYTES} bytes in all, and less for one caller; subscribe to fewer"
            )));
        }
        let queue = Mutex::new(Queue { ended: all.ended, ..Queue::default() });
        let (listener, number) = (
            Arc::new(Listener { interest: Mutex::new(interest.into()), caller, queue }),
            all.last_number + 1,
        );
        all.open.insert(number, Arc::clone(&listener));
        all.last_number = number;
        Ok(Subscription { all: Arc::clone(&self.0), number, listener })
    }

    /// Announces each list that one of `entries` has come to or gone from.
    pub(super) fn entries_changed(&self, entries: &[Arc<Entry>]) {
        self.publish(&|listener| {
            let (interest, caller) = (listener.interest(), &listener.caller);
            let is_touched = |kind: &&Kind| {
                let mut own = entries.iter().filter(|entry| entry.definition.kind == **kind);
                own.any(|entry| entry.is_listed_for(caller.as_ref()))
            };
            interest.lists.iter().filter(is_touched).copied().map(Change::List).collect()
        });
    }

    pub(crate) fn resource_list_changed(&self) {
        self.publish(&|listener| {
            let is_wanted = listener.interest().lists.contains(&Kind::Resource);
            Vec::from_iter(is_wanted.then_some(Change::List(Kind::Resource)))
        });
    }

    pub(super) fn resource_changed(&self, uri: &str, catalog: &Snapshot) {
        let Some((lookup, (entry, _))) = catalog.lookup().zip(catalog.resolve(uri, &|_| true))
        else {
            return;
        };
        let key = lookup.hash(uri);
        self.publish(&|listener| {
            let interest = listener.interest();
            let watching = interest.uris.iter().flatten().filter(|one| one.key == key);
            watching.filter_map(|one| listener.news_of(one, entry, catalog)).collect()
        });
    }

    /// For when the news of some has been lost.
    pub(crate) fn any_resource_may_have_changed(&self, catalog: &Snapshot) {
        self.publish(&|listener| {
            let news = |one: &Watched| {
                listener.news_of(one, catalog.resolve(&one.uri, &|_| true)?.0, catalog)
            };
            listener.interest().uris.iter().flatten().filter_map(news).collect()
        });
    }

    /// Queues for each listener the changes that it is to hear.
    fn publish(&self, wanted: &dyn Fn(&Listener) -> Vec<Change>) {
        // `wanted` may run the user's hooks, and so must not hold the lock.
        let open: Vec<_> = lock(&self.0).open.values().cloned().collect();
        for listener in open {
            for change in wanted(&listener) {
                let mut queue = lock(&listener.queue);
                if !queue.changes.contains(&change) {
                    queue.changes.push_back(change);
                    queue.wake();
                }
            }
        }
    }

    /// Ends every subscription, and any later one at once.
    pub(crate) fn end_all(&self) {
        let mut all = lock(&self.0);
        all.ended = true;
        all.open.values().for_each(|listener| listener.end());
    }
}

pub(crate) struct Subscription {
    all: Arc<Mutex<All>>,
    number: u64,
    listener: Arc<Listener>,
}

pub(crate) enum Heard {
    Change(Change),
    Nothing,
    End,
}

impl Subscription {
    pub(crate) fn interest(&self) -> Arc<Interest> {
        self.listener.interest()
    }

    pub(crate) fn control(&self) -> Control {
        Control { all: Arc::clone(&self.all), number: self.number }
    }

    /// After `Nothing`, this thread is unparked when there is something.
    pub(crate) fn poll(&self) -> Heard {
        let mut queue = lock(&self.listener.queue);
        match queue.changes.pop_front() {
            Some(change) => Heard::Change(change),
            None if queue.ended => Heard::End,
            None => {
                queue.waiting.get_or_insert_with(thread::current);
                Heard::Nothing
            }
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut all = lock(&self.all);
        all.open.remove(&self.number);
        let room = 4 * all.open.len();
        all.open.shrink_to(room);
        let holder = self.listener.caller.as_ref().map(Caller::quota_key);
        all.permits.give_back(holder.as_deref(), 1);
        all.uri_bytes.give_back(holder.as_deref(), self.interest().charged_bytes());
    }
}

/// Changes a subscription from outside. Once that is over, it does nothing.
pub(crate) struct Control {
    all: Arc<Mutex<All>>,
    number: u64,
}

impl Control {
    pub(crate) fn end(&self) {
        lock(&self.all).open.get(&self.number).inspect(|listener| listener.end());
    }

    /// It ends the subscription if there is no room for them.
    pub(crate) fn set_uris(&self, uris: Vec<Watched>) {
        let All { open, uri_bytes, .. } = &mut *lock(&self.all);
        let Some(listener) = open.get(&self.number) else { return };
        let old = listener.interest();
        let new = Interest::new(old.lists.clone(), Some(uris));
        let holder = listener.caller.as_ref().map(Caller::quota_key);
        uri_bytes.give_back(holder.as_deref(), old.charged_bytes());
        let has_room =
            uri_bytes.take(holder.as_deref(), new.charged_bytes(), MAX_URI_BYTES).is_ok();
        *lock(&listener.interest) =
            Arc::new(if has_room { new } else { Interest::new(Vec::new(), None) });
        if !has_room {
            listener.end();
        }
    }
}
