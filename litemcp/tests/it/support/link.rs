//! One replica's way to a store, which a test can cut.

use std::collections::BTreeSet;
use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use litemcp::store::{Memory, Store};

type Signal = (String, Vec<u8>);

#[derive(Clone)]
pub struct Link {
    store: Arc<dyn Store>,
    written: Arc<Mutex<BTreeSet<String>>>,
    bytes_written: Arc<AtomicUsize>,
    published: Arc<Mutex<Vec<Signal>>>,
    is_cut: Arc<AtomicBool>,
    is_full: Arc<AtomicBool>,
    loses_reply: Arc<AtomicBool>,
}

impl Link {
    pub fn new() -> Self {
        Self::to(Memory::new())
    }

    pub fn to(store: impl Store) -> Self {
        Self {
            store: Arc::new(store),
            written: Arc::default(),
            bytes_written: Arc::default(),
            published: Arc::default(),
            is_cut: Arc::default(),
            is_full: Arc::default(),
            loses_reply: Arc::default(),
        }
    }

    /// Another way to the same store.
    pub fn another(&self) -> Self {
        Self { is_cut: Arc::default(), loses_reply: Arc::default(), ..self.clone() }
    }

    pub fn cut(&self, is_cut: bool) {
        self.is_cut.store(is_cut, SeqCst);
    }

    /// The store then takes no new key and no longer value, by any way.
    #[cfg(feature = "tasks")]
    pub fn fill(&self, is_full: bool) {
        self.is_full.store(is_full, SeqCst);
    }

    /// The next swap is made, and then reported to have failed.
    #[cfg(feature = "tasks")]
    pub fn lose_next_reply(&self) {
        self.loses_reply.store(true, SeqCst);
    }

    /// Delivers each signal so far once more, as if it had been slow.
    #[cfg(feature = "tasks")]
    pub fn repeat_signals(&self) {
        for (channel, message) in &*self.published.lock().unwrap() {
            self.store.publish(channel, message).unwrap();
        }
    }

    /// Each key that has a value, with that and what is left of its lifetime.
    #[cfg(feature = "elicitation")]
    pub fn contents(&self) -> Vec<(String, String, Duration)> {
        let read = |key: &String| {
            let (value, left) = self.store.read(key).unwrap()?;
            Some((key.clone(), String::from_utf8(value).unwrap(), left))
        };
        self.written.lock().unwrap().iter().filter_map(read).collect()
    }

    /// Of all values so far, by any way.
    #[cfg(feature = "tasks")]
    pub fn bytes_written(&self) -> usize {
        self.bytes_written.load(SeqCst)
    }

    fn pass(&self) -> io::Result<()> {
        if self.is_cut.load(SeqCst) { Err(io::Error::other("the link is cut")) } else { Ok(()) }
    }
}

impl Store for Link {
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Duration)>> {
        self.pass().and_then(|()| self.store.read(key))
    }

    fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> io::Result<bool> {
        self.pass()?;
        if self.is_full.load(SeqCst) && new.map(<[u8]>::len) > old.map(<[u8]>::len) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.written.lock().unwrap().insert(key.to_owned());
        self.bytes_written.fetch_add(new.map_or(0, <[u8]>::len), SeqCst);
        let swapped = self.store.swap(key, old, new, lifetime);
        if self.loses_reply.swap(false, SeqCst) {
            Err(io::Error::other("the reply is lost"))
        } else {
            swapped
        }
    }

    fn count(&self, key: &str, window: Duration) -> io::Result<(u64, Duration)> {
        self.pass().and_then(|()| self.store.count(key, window))
    }

    fn publish(&self, channel: &str, message: &[u8]) -> io::Result<()> {
        self.published.lock().unwrap().push((channel.to_owned(), message.to_vec()));
        self.pass().and_then(|()| self.store.publish(channel, message))
    }

    fn subscribe(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        self.store.subscribe(channel, &mut |message| {
            if self.pass().is_ok() { hear(message) } else { ControlFlow::Break(()) }
        })?;
        self.pass()
    }
}
