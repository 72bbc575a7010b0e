//! Where a server keeps what outlives a request, and how its replicas reach each other.
//!
//! | [`store(..)`](crate::ServerBuilder::store) | Feature | For |
//! |---|---|---|
//! | [`Memory`] | | one process; the default, except for `retry_safe` tools |
//! | `Sqlite` | `sqlite` | one machine; it outlives a restart |
//! | `Redis` | `redis` | replicas, on Redis or Valkey |
//!
//! For another one, implement [`Store`], and test it with
//! [`check_store`](crate::testing::check_store).

mod install;
#[cfg(feature = "tasks")]
mod journal;
mod memory;
mod quota;
mod rate_limit;
#[cfg(feature = "redis")]
mod redis;
mod signals;
#[cfg(feature = "sqlite")]
mod sqlite;
mod storage;

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

pub use self::memory::Memory;
#[cfg(feature = "redis")]
pub use self::redis::Redis;
#[cfg(feature = "sqlite")]
pub use self::sqlite::Sqlite;

pub(crate) use self::install::install;
#[cfg(feature = "tasks")]
pub(crate) use self::journal::{Base, Journal};
pub(crate) use self::signals::{Waiter, Watch};
pub(crate) use self::storage::{MAX_RECORD_BYTES, Storage, decode, decode_as, encode, encode_as};

/// Values with a lifetime, counters, and messages.
///
/// Each method is one atomic step for all who share the store, and every time is read from the
/// store's own clock, to the millisecond. A method should fail rather than wait for more than a few
/// seconds. After an error, a change may or may not have been made.
///
/// ```
/// use litemcp::store::{Memory, Store};
/// use std::time::Duration;
///
/// let (store, hour) = (Memory::new(), Duration::from_secs(3600));
/// assert!(store.swap("door", None, Some(b"open"), hour)?);
/// assert!(!store.swap("door", Some(b"shut"), None, hour)?);
/// assert_eq!(store.read("door")?.map(|(value, _)| value), Some(b"open".to_vec()));
/// # Ok::<(), std::io::Error>(())
/// ```
pub trait Store: Send + Sync + 'static {
    /// The value of a key, and what is left of its lifetime. One that has expired is absent.
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Duration)>>;

    /// Makes the value `new`, for `lifetime`, if it is `old` now; and says whether it was. `None`
    /// stands for an absent key.
    ///
    /// A store that has no room fails with [`io::ErrorKind::StorageFull`], and changes nothing.
    fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> io::Result<bool>;

    /// Adds one to a counter, and gives its count and what is left of its window. A window opens
    /// with its first count. No key is used both for a counter and for a value.
    fn count(&self, key: &str, window: Duration) -> io::Result<(u64, Duration)>;

    /// Sends a message to all who are subscribed to `channel` now.
    fn publish(&self, channel: &str, message: &[u8]) -> io::Result<()>;

    /// Gives `hear` each message of `channel`, in order, until it breaks off. It fails if messages
    /// may have been lost.
    ///
    /// `hear` gets `None` as soon as the subscription is in place, and after each quiet second.
    fn subscribe(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()>;

    /// About how many bytes it still has for new keys, if it knows. No caller may hold more than that.
    /// It is asked for each new record, so it should be quick.
    fn free_bytes(&self) -> Option<usize> {
        None
    }

    /// Why it may forget a value that it has acknowledged, if it may. A server does not serve `retry_safe`
    /// tools on such a store, and says this.
    fn data_loss(&self) -> Option<String> {
        None
    }
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Duration)>> {
        S::read(self, key)
    }

    fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> io::Result<bool> {
        S::swap(self, key, old, new, lifetime)
    }

    fn count(&self, key: &str, window: Duration) -> io::Result<(u64, Duration)> {
        S::count(self, key, window)
    }

    fn publish(&self, channel: &str, message: &[u8]) -> io::Result<()> {
        S::publish(self, channel, message)
    }

    fn subscribe(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        S::subscribe(self, channel, hear)
    }

    fn free_bytes(&self) -> Option<usize> {
        S::free_bytes(self)
    }

    fn data_loss(&self) -> Option<String> {
        S::data_loss(self)
    }
}

/// What a store takes for a value, beside the value and its key.
const ITEM_BYTES: usize = 128;
/// A value up to this size may always replace another, so that a call can record that it has ended.
const SMALL_VALUE_BYTES: usize = 2048;

/// How long a subscription may go without calling `hear`.
const QUIET_INTERVAL: Duration = Duration::from_secs(1);

/// A lifetime as databases take it: at least 1, and far from an overflow.
fn milliseconds(lifetime: Duration) -> i64 {
    const LONGEST: i64 = 1 << 42;
    i64::try_from(lifetime.as_millis()).map_or(LONGEST, |exact| exact.clamp(1, LONGEST))
}

fn time_left(milliseconds: i64) -> Duration {
    Duration::from_millis(milliseconds.try_into().unwrap_or(0))
}
