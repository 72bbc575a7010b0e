//! Renews all leases of a server from one thread, which exists only while there are any.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::lease::Lease;
use crate::threads::{OnDemand, lock};

const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// While the store is down, each refused call could leave one more to be written.
const MAX_LEASES_TO_DISOWN: usize = 4096;

pub(crate) struct Renewer {
    /// A third of a lease, so that one renewal may fail.
    renewal: Duration,
    by_run: Mutex<HashMap<String, Arc<Lease>>>,
    thread: OnDemand,
}

impl Renewer {
    pub(crate) fn new(lease: Duration) -> Arc<Self> {
        Arc::new(Self { renewal: lease / 3, by_run: Mutex::default(), thread: OnDemand::default() })
    }

    pub(crate) fn add(self: &Arc<Self>, lease: &Arc<Lease>) {
        lock(&self.by_run).insert(lease.run().to_owned(), Arc::clone(lease));
        let this = Arc::clone(self);
        self.thread.run(move || this.renew_all());
    }

    pub(crate) fn remove(&self, run: &str) {
        let lease = lock(&self.by_run).remove(run);
        drop(lease);
    }

    /// The lease of a run that is going on here.
    pub(crate) fn get(&self, run: &str) -> Option<Arc<Lease>> {
        lock(&self.by_run).get(run).filter(|lease| !lease.is_lost()).cloned()
    }

    pub(crate) fn all(&self) -> Vec<Arc<Lease>> {
        lock(&self.by_run).values().cloned().collect()
    }

    pub(crate) fn has_room(&self) -> bool {
        lock(&self.by_run).len() < MAX_LEASES_TO_DISOWN
    }

    fn renew_all(&self) {
        loop {
            thread::sleep(LONGEST_PAUSE.min(self.renewal / 2));
            self.all().iter().for_each(|lease| lease.renew(self.renewal));
            if lock(&self.by_run).is_empty() {
                return;
            }
        }
    }
}
