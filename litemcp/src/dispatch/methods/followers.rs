//! The subscriptions that follow tasks.
//!
//! A stream's writer must never wait for the store. So one thread, which exists only while there are
//! followers, reads the records that have changed, and leaves each follower one notification at a time.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::dispatch::call::{Task, demand_extension};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::request::Request;
use crate::durable::Slot;
use crate::error::Failure;
use crate::handler::Sender;
use crate::json::{Json, Shape};
use crate::jsonrpc::{Id, RpcError};
use crate::store::Watch;
use crate::threads::{Claim, lock, workers};

const MAX_TASKS: usize = 128;
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(in crate::dispatch) struct Followers(Arc<Mutex<All>>);

#[derive(Default)]
struct All {
    followers: Vec<Weak<Follower>>,
    has_thread: bool,
    reader: Option<Thread>,
}

pub(super) struct Follower {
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
    pub(super) fn new(request: &Request<'_>, ids: Json<'_>) -> Result<Arc<Self>, Failure> {
        demand_extension(request)?;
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
            (request.record.sender.without_sink(), request.record.id.clone());
        let all = Arc::clone(&dispatcher.followers.0);
        let this = Arc::new(Self { sender, subscription, tasks, all, mailbox: Mutex::default() });

        let mut all = lock(&this.all);
        all.followers.push(Arc::downgrade(&this));
        if !all.has_thread {
            let dispatcher = Arc::clone(dispatcher);
            all.has_thread = workers::shared().run(Box::new(move || read_all(&dispatcher))).is_ok();
        }
        drop(all);
        wake_reader(&this.all);
        Ok(this)
    }

    pub(super) fn ids(&self) -> Vec<&str> {
        self.tasks.iter().map(|task| &*task.id).collect()
    }

    pub(super) fn is_over(&self) -> bool {
        lock(&self.mailbox).is_over
    }

    /// After `None`, this thread is unparked when there is a notification.
    pub(super) fn next(&self) -> Option<String> {
        let mut mailbox = lock(&self.mailbox);
        let next = mailbox.unsent.take();
        if next.is_none() {
            mailbox.waiting.get_or_insert_with(thread::current);
            mailbox.claim.take().inspect(|_| wake_reader(&self.all));
        }
        next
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
                let news = super::listen::of_subscription("notifications/tasks", id, |params| {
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

impl Followed {
    fn new(dispatcher: &Dispatcher, id: &str) -> Option<Self> {
        let storage = &dispatcher.calls.storage;
        let (slot, _) = Slot::of_task(storage, id)?;
        let may_have_changed = Arc::new(AtomicBool::new(true));
        let (flag, all) = (Arc::clone(&may_have_changed), Arc::clone(&dispatcher.followers.0));
        let watch = storage.watch(slot.key(), move |_| {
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
    let (interval, mut last_round) = (dispatcher.calls.settings.lease / 3, Instant::now());
    loop {
        let mut all = lock(&dispatcher.followers.0);
        all.followers.retain(|follower| follower.strong_count() > 0);
        all.has_thread = !all.followers.is_empty();
        all.reader = all.has_thread.then(thread::current);
        let followers: Vec<_> = all.followers.iter().filter_map(Weak::upgrade).collect();
        if !all.has_thread {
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
