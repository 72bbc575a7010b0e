//! The subscriptions that follow tasks.
//!
//! A stream's writer must never wait for the store. So one thread, which exists only while there are
//! followers, reads the records that have changed, and leaves each follower one notification at a time.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::{Calls, RecordKey, Task};
use crate::dispatch::methods::listen::of_subscription;
use crate::dispatch::{Dispatcher, Request, Topic};
use crate::error::Failure;
use crate::extensions::store::Watch;
use crate::handler::{FeedItem, Sender};
use crate::json::{Json, JsonWriter, Shape};
use crate::jsonrpc::{Id, RpcError};
use crate::threads::{Claim, OnDemand, lock};

const MAX_TASKS: usize = 128;
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Followers {
    all: Arc<Mutex<All>>,
    thread: OnDemand,
}

impl Followers {
    fn of(dispatcher: &Dispatcher) -> &Self {
        dispatcher.extensions.get_or_insert_with(Self::default)
    }
}

#[derive(Default)]
struct All {
    followers: Vec<Weak<Follower>>,
    reader: Option<Thread>,
}

pub(crate) struct Follower {
    sender: Sender,
    subscription: Option<Id>,
    tasks: Vec<Followed>,
    all: Arc<Mutex<All>>,
    mailbox: Mutex<Mailbox>,
}

struct Followed {
    id: String,
    may_have_changed: Arc<AtomicBool>,
    told: Mutex<Told>,
    _watch: Watch,
}

#[derive(Default)]
struct Told {
    /// The last that was sent, with its message.
    status: Option<(&'static str, Option<String>)>,
    has_ended: bool,
}

#[derive(Default)]
struct Mailbox {
    unsent: Option<String>,
    /// The memory of the last notification, until the stream asks for the next.
    claim: Option<Claim>,
    /// A task has lost its process. The subscription ends, so that its client's next request sees to it.
    is_over: bool,
    waiting: Option<Thread>,
}

impl Follower {
    /// Follows those of the tasks in `ids` that the request may ask for.
    pub(crate) fn new(request: &Request<'_>, ids: Json<'_>) -> Result<Arc<Self>, Failure> {
        let ids: Option<Vec<_>> = match ids.shape() {
            Shape::Array(items) if items.len() <= MAX_TASKS => items.map(Json::as_str).collect(),
            _ => None,
        };
        let ids = ids.ok_or_else(|| {
            RpcError::invalid_params(format!("`taskIds` must be a list of at most {MAX_TASKS} ids"))
        })?;
        let (dispatcher, mut tasks) = (request.dispatcher, Vec::new());
        for id in ids {
            match Task::get(request, id) {
                Ok(_) => tasks.extend(Followed::new(dispatcher, id)),
                Err(Failure::Call(error)) if error.is_retryable() => return Err(error.into()),
                Err(_) => {}
            }
        }
        let (sender, subscription) =
            (request.inbound.sender.without_sink(), request.inbound.id.clone());
        let all = Arc::clone(&Followers::of(dispatcher).all);
        let this = Arc::new(Self { sender, subscription, tasks, all, mailbox: Mutex::default() });

        lock(&this.all).followers.push(Arc::downgrade(&this));
        let own = Arc::clone(dispatcher);
        Followers::of(dispatcher).thread.run(move || read_all(&own));
        wake_reader(&this.all);
        Ok(this)
    }

    fn look(&self, request: &Request<'_>, at_all: bool) {
        for task in &self.tasks {
            let Told { status: told, has_ended } = &mut *lock(&task.told);
            task.may_have_changed.fetch_or(at_all, Relaxed);
            if *has_ended
                || lock(&self.mailbox).claim.is_some()
                || !task.may_have_changed.swap(false, Relaxed)
            {
                continue;
            }
            let (current, has_lapsed) = match Task::peek(request, &task.id) {
                Ok(found) => found,
                Err(failure) => {
                    *has_ended = !matches!(failure, Failure::Call(error) if error.is_retryable());
                    continue;
                }
            };
            let (status, is_last) = (Some(current.status()), current.has_ended());
            if has_lapsed && told.is_some() {
                self.post(|mailbox| mailbox.is_over = true);
            } else if *told != status {
                let Ok(delivery) = current.deliver(request) else { continue };
                let (id, claim) =
                    (self.subscription.as_ref(), request.dispatcher.reply_budget.claim());
                let news = of_subscription("notifications/tasks", id, |params| {
                    delivery.write(params);
                });
                if claim.grow_to(news.len()) {
                    (*told, *has_ended) = (status, is_last);
                    self.post(|mailbox| {
                        (mailbox.unsent, mailbox.claim) = (Some(news), Some(claim));
                    });
                }
            }
        }
    }

    fn post(&self, change: impl FnOnce(&mut Mailbox)) {
        let mut mailbox = lock(&self.mailbox);
        change(&mut mailbox);
        mailbox.waiting.take().inspect(Thread::unpark);
    }
}

impl Topic for Arc<Follower> {
    fn acknowledge(&self, granted: &mut JsonWriter) {
        granted.member("taskIds", &self.tasks.iter().map(|task| &task.id).collect::<Vec<_>>());
    }

    fn next(&self) -> Option<FeedItem> {
        let mut mailbox = lock(&self.mailbox);
        if let Some(news) = mailbox.unsent.take() {
            return Some(FeedItem::Notification(news));
        }
        mailbox.waiting.get_or_insert_with(thread::current);
        mailbox.claim.take().inspect(|_| wake_reader(&self.all));
        mailbox.is_over.then_some(FeedItem::End(None))
    }
}

impl Followed {
    fn new(dispatcher: &Dispatcher, id: &str) -> Option<Self> {
        let storage = &Calls::of(dispatcher).storage;
        let (record_key, _) = RecordKey::of_task(storage, id)?;
        let may_have_changed = Arc::new(AtomicBool::new(true));
        let (flag, all) =
            (Arc::clone(&may_have_changed), Arc::clone(&Followers::of(dispatcher).all));
        let watch = storage.watch(record_key.as_str(), move |_| {
            flag.store(true, Relaxed);
            wake_reader(&all);
        });
        Some(Self { id: id.to_owned(), may_have_changed, told: Mutex::default(), _watch: watch })
    }
}

fn wake_reader(all: &Mutex<All>) {
    lock(all).reader.as_ref().inspect(|reader| reader.unpark());
}

/// A lease lapses without a signal, so all tasks are read as often as leases are renewed.
fn read_all(dispatcher: &Arc<Dispatcher>) {
    let (interval, mut last_round) = (Calls::of(dispatcher).settings.lease / 3, Instant::now());
    loop {
        let mut all = lock(&Followers::of(dispatcher).all);
        all.followers.retain(|follower| follower.strong_count() > 0);
        all.reader = (!all.followers.is_empty()).then(thread::current);
        let followers: Vec<_> = all.followers.iter().filter_map(Weak::upgrade).collect();
        if all.reader.is_none() {
            return;
        }
        drop(all);
        let at_all = last_round.elapsed() >= interval;
        if at_all {
            last_round = Instant::now();
        }
        for follower in followers {
            Request::for_stream(dispatcher, (&follower.sender, "tasks/get"), |request| {
                follower.look(request, at_all);
            });
        }
        thread::park_timeout(interval.min(LONGEST_PAUSE));
    }
}
