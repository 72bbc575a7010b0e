//! The store of a single process.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, io};

use super::{ITEM_BYTES, QUIET_INTERVAL, SMALL_VALUE_BYTES, Store};
use crate::threads::{deadline_after, lock};

/// A sweep looks at every item, so the pause until the next one grows with their number.
const SWEEP_PAUSE_PER_ITEM: Duration = Duration::from_micros(10);
/// A subscriber that falls this far behind is cut off.
const MAX_UNHEARD_MESSAGES: usize = 4096;

/// A [`Store`] in this process, which ends with it. Its clones share their contents.
///
/// It drops nothing before its time. Once three quarters are taken, it refuses new keys; the rest is
/// for the results of calls that have begun.
///
/// ```
/// use litemcp::{prelude::*, store::Memory};
///
/// let builder = ServerBuilder::new("demo", "1.0.0").store(Memory::with_capacity(1 << 30));
/// ```
#[derive(Clone)]
pub struct Memory(Arc<Shared>);

struct Shared {
    items: Mutex<Items>,
    subscribers: Mutex<Vec<Subscriber>>,
}

struct Items {
    by_key: HashMap<Box<str>, Item>,
    bytes: usize,
    capacity: usize,
    next_sweep: Instant,
}

struct Item {
    value: Box<[u8]>,
    expiry: Instant,
}

struct Subscriber {
    channel: String,
    inbox: mpsc::SyncSender<Vec<u8>>,
}

impl Memory {
    /// A store of 256 MiB, which it takes only as it fills.
    pub fn new() -> Self {
        Self::with_capacity(256 << 20)
    }

    /// A store of so many bytes.
    pub fn with_capacity(bytes: usize) -> Self {
        let items =
            Items { by_key: HashMap::new(), bytes: 0, capacity: bytes, next_sweep: Instant::now() };
        Self(Arc::new(Shared { items: Mutex::new(items), subscribers: Mutex::default() }))
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl Items {
    fn get(&self, key: &str, now: Instant) -> Option<&Item> {
        self.by_key.get(key).filter(|item| item.expiry > now)
    }

    /// Says whether what the key holds now is as `expected`. It looks the key up only once.
    fn put(
        &mut self,
        key: &str,
        value: &[u8],
        expiry: Instant,
        now: Instant,
        expected: impl Fn(Option<&[u8]>) -> bool,
    ) -> io::Result<bool> {
        if now >= self.next_sweep {
            self.sweep(now);
        }
        let (item, entry) = (Item { value: value.into(), expiry }, self.by_key.entry(key.into()));
        let old = if let Entry::Occupied(old) = &entry { Some(old.get()) } else { None };
        if !expected(old.filter(|old| old.expiry > now).map(|old| &*old.value)) {
            return Ok(false);
        }
        let after =
            self.bytes + size_of_item(key, &item) - old.map_or(0, |old| size_of_item(key, old));
        let is_full = match old {
            Some(old) => {
                after > self.capacity && value.len() > old.value.len().max(SMALL_VALUE_BYTES)
            }
            None => after > self.capacity / 4 * 3,
        };
        if is_full {
            return Err(self.full());
        }
        self.bytes = after;
        entry.insert_entry(item);
        Ok(true)
    }

    fn remove(&mut self, key: &str) {
        self.bytes -= self.by_key.remove(key).map_or(0, |item| size_of_item(key, &item));
    }

    fn sweep(&mut self, now: Instant) {
        let expired = self.by_key.extract_if(|_, item| item.expiry <= now);
        self.bytes -= expired.map(|(key, item)| size_of_item(&key, &item)).sum::<usize>();
        self.by_key.shrink_to(self.by_key.len() * 4);
        let count = u32::try_from(self.by_key.len()).unwrap_or(u32::MAX);
        self.next_sweep = now + SWEEP_PAUSE_PER_ITEM * count;
    }

    fn full(&self) -> io::Error {
        let message = format!("it has {} bytes (`Memory::with_capacity`)", self.capacity);
        io::Error::new(io::ErrorKind::StorageFull, message)
    }
}

fn size_of_item(key: &str, item: &Item) -> usize {
    ITEM_BYTES + key.len() + item.value.len()
}

impl Store for Memory {
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Duration)>> {
        let (items, now) = (lock(&self.0.items), Instant::now());
        Ok(items.get(key, now).map(|item| (item.value.to_vec(), item.expiry - now)))
    }

    fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> io::Result<bool> {
        let (mut items, now) = (lock(&self.0.items), Instant::now());
        if let Some(value) = new {
            return items.put(key, value, deadline_after(now, lifetime), now, |held| held == old);
        }
        let is_unchanged = items.get(key, now).map(|item| &*item.value) == old;
        if is_unchanged {
            items.remove(key);
        }
        Ok(is_unchanged)
    }

    fn count(&self, key: &str, window: Duration) -> io::Result<(u64, Duration)> {
        let (mut items, now) = (lock(&self.0.items), Instant::now());
        let open = items.get(key, now).and_then(|item| {
            Some((u64::from_le_bytes(*item.value.first_chunk()?) + 1, item.expiry))
        });
        let (count, expiry) = open.unwrap_or((1, deadline_after(now, window)));
        items.put(key, &count.to_le_bytes(), expiry, now, |_| true)?;
        Ok((count, expiry - now))
    }

    #[inline]
    fn publish(&self, channel: &str, message: &[u8]) -> io::Result<()> {
        lock(&self.0.subscribers)
            .retain(|one| one.channel != channel || one.inbox.try_send(message.to_vec()).is_ok());
        Ok(())
    }

    #[inline]
    fn subscribe(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        let (inbox, messages) = mpsc::sync_channel(MAX_UNHEARD_MESSAGES);
        lock(&self.0.subscribers).push(Subscriber { channel: channel.to_owned(), inbox });
        let mut message = None;
        while hear(message.as_deref()).is_continue() {
            message = match messages.recv_timeout(QUIET_INTERVAL) {
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    return Err(io::Error::other("the subscriber has fallen behind"));
                }
                next => next.ok(),
            };
        }
        Ok(())
    }

    fn free_bytes(&self) -> Option<usize> {
        let (mut items, now) = (lock(&self.0.items), Instant::now());
        if now >= items.next_sweep {
            items.sweep(now);
        }
        Some((items.capacity / 4 * 3).saturating_sub(items.bytes))
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Items { bytes, capacity, .. } = *lock(&self.0.items);
        f.debug_struct("Memory").field("bytes", &bytes).field("capacity", &capacity).finish()
    }
}
