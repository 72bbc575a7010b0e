//! Interrupts work at its deadline, and checks on work that takes long.
//!
//! Most work is called off first, which costs two short locks. The watching thread exists only while
//! there is work, and is not woken for a deadline that is later than the end of its sleep.

use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use super::sync::{lock, wait_while};
use super::unwind::catch;
use super::workers;

/// Each check costs system calls for each long call. A connection waits longer than two for a permit.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Both methods run on threads of their own, and may come just after the work was called off.
pub(crate) trait Watched: Send + Sync {
    /// Its deadline has come.
    fn interrupt(&self);

    fn check_on(&self);
}

#[derive(Default)]
pub(crate) struct Watchdog {
    state: Mutex<State>,
    wake_earlier: Condvar,
}

#[derive(Default)]
struct State {
    /// One for each running handler, which has a thread too. So they are few enough to scan.
    slots: Vec<Slot>,
    free_slots: Vec<usize>,
    /// The deadline of all work that has no earlier one.
    last_deadline: Option<Instant>,
    /// Absent while no thread is watching.
    wake_at: Option<Instant>,
    /// Whether work has come since the last check, and so more is likely to.
    has_news: bool,
    is_checking: bool,
}

struct Slot {
    deadline: Option<Instant>,
    /// Absent once it has been interrupted or called off.
    work: Option<Arc<dyn Watched>>,
    /// Whether it was there at the last check. Quick work is never checked on.
    is_old: bool,
}

/// Holds a slot until it is given to [`Watchdog::call_off`].
pub(crate) struct Ticket(usize);

impl Watchdog {
    /// `None` if it has a deadline, and the system has no thread to watch with.
    pub(crate) fn watch(
        self: &Arc<Self>,
        deadline: Option<Instant>,
        work: Arc<dyn Watched>,
    ) -> Option<Ticket> {
        let mut state = lock(&self.state);
        let due = earlier(deadline, state.last_deadline);
        if !self.wake_by(due, &mut state) && due.is_some() {
            return None;
        }
        state.has_news = true;
        let slot = Slot { deadline, work: Some(work), is_old: false };
        let Some(index) = state.free_slots.pop() else {
            state.slots.push(slot);
            return Some(Ticket(state.slots.len() - 1));
        };
        state.slots[index] = slot;
        Some(Ticket(index))
    }

    pub(crate) fn call_off(&self, Ticket(index): Ticket) {
        let mut state = lock(&self.state);
        state.slots[index].work = None;
        state.free_slots.push(index);
    }

    /// Interrupts all work by this time at the latest, also work that has no deadline of its own.
    pub(crate) fn set_last_deadline(self: &Arc<Self>, deadline: Instant) {
        let mut state = lock(&self.state);
        state.last_deadline = Some(deadline);
        self.wake_by(Some(deadline), &mut state);
    }

    /// Says whether a thread is watching.
    fn wake_by(self: &Arc<Self>, deadline: Option<Instant>, state: &mut State) -> bool {
        match state.wake_at {
            None => {
                let this = Arc::clone(self);
                let started = workers::shared().run(Box::new(move || this.keep_watch()));
                state.wake_at = started.ok().map(|()| Instant::now());
            }
            Some(wake_at) if deadline.is_some_and(|deadline| deadline < wake_at) => {
                state.wake_at = deadline;
                self.wake_earlier.notify_one();
            }
            Some(_) => {}
        }
        state.wake_at.is_some()
    }

    fn keep_watch(self: &Arc<Self>) {
        let (mut state, mut next_check) = (lock(&self.state), Instant::now() + CHECK_INTERVAL);
        while state.has_news || state.slots.iter().any(|slot| slot.work.is_some()) {
            let (now, due) = (Instant::now(), state.next_due());
            // Both kinds of job write to sockets, which must not hold up the next deadline.
            let job: workers::Job = match due {
                Some((deadline, index)) if deadline <= now => {
                    let work = state.slots[index].work.take();
                    Box::new(move || work.iter().for_each(|work| work.interrupt()))
                }
                _ if next_check <= now => {
                    next_check = now + CHECK_INTERVAL;
                    let (this, old) = (Arc::clone(self), state.take_check());
                    if old.is_empty() {
                        continue;
                    }
                    Box::new(move || this.check_on(old))
                }
                _ => {
                    let wake_at = due.map_or(next_check, |(deadline, _)| deadline.min(next_check));
                    state.wake_at = Some(wake_at);
                    let is_unchanged = |state: &mut State| state.wake_at == Some(wake_at);
                    state = wait_while(&self.wake_earlier, state, wake_at - now, is_unchanged);
                    continue;
                }
            };
            drop(state);
            workers::shared().run_or_block(job);
            state = lock(&self.state);
        }
        state.wake_at = None;
    }

    fn check_on(&self, old: Vec<Arc<dyn Watched>>) {
        for work in old {
            let _ = catch(move || work.check_on());
        }
        lock(&self.state).is_checking = false;
    }
}

impl State {
    fn next_due(&self) -> Option<(Instant, usize)> {
        let waiting = self.slots.iter().zip(0..).filter(|(slot, _)| slot.work.is_some());
        waiting
            .filter_map(|(slot, index)| Some((earlier(slot.deadline, self.last_deadline)?, index)))
            .min()
    }

    /// The work to check on now, which is none while the last check is still going on.
    fn take_check(&mut self) -> Vec<Arc<dyn Watched>> {
        let mut old = Vec::new();
        for slot in &mut self.slots {
            if std::mem::replace(&mut slot.is_old, true) && !self.is_checking {
                old.extend(slot.work.clone());
            }
        }
        self.has_news = false;
        self.is_checking |= !old.is_empty();
        old
    }
}

fn earlier(one: Option<Instant>, other: Option<Instant>) -> Option<Instant> {
    one.into_iter().chain(other).min()
}
