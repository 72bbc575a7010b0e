//! The stores, and what replicas share through one. Redis is tested in `.ci/clients`.

mod replicas;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::io::{self, ErrorKind};
use std::ops::ControlFlow;
use std::time::Duration;

use litemcp::store::{Memory, Store};
use litemcp::testing::check_store;

use crate::support::{assert_says, eventually};

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn memory_passes_the_check() {
    check_store(&Memory::new()).unwrap();
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    SwapsBlindly,
    ReadsThenSwaps,
    KeepsForAnHour,
    SlidesItsWindow,
    HasOneChannel,
}

struct Flawed(Memory, Flaw);

impl Store for Flawed {
    fn read(&self, key: &str) -> io::Result<Option<(Vec<u8>, Duration)>> {
        self.0.read(key)
    }

    fn swap(
        &self,
        key: &str,
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        lifetime: Duration,
    ) -> io::Result<bool> {
        let current = || self.read(key).unwrap().map(|(value, _)| value);
        match self.1 {
            Flaw::ReadsThenSwaps if current().as_deref() != old => Ok(false),
            Flaw::SwapsBlindly | Flaw::ReadsThenSwaps => {
                std::thread::sleep(Duration::from_millis(1));
                self.0.swap(key, current().as_deref(), new, lifetime).map(|_| true)
            }
            Flaw::KeepsForAnHour => self.0.swap(key, old, new, HOUR),
            _ => self.0.swap(key, old, new, lifetime),
        }
    }

    fn count(&self, key: &str, window: Duration) -> io::Result<(u64, Duration)> {
        let (count, left) = self.0.count(key, window)?;
        Ok((count, if self.1 == Flaw::SlidesItsWindow { window } else { left }))
    }

    fn publish(&self, channel: &str, message: &[u8]) -> io::Result<()> {
        self.0.publish(
            if self.1 == Flaw::HasOneChannel {
                channel.trim_end_matches(":other")
            } else {
                channel
            },
            message,
        )
    }

    fn subscribe(
        &self,
        channel: &str,
        hear: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
    ) -> io::Result<()> {
        self.0.subscribe(channel, hear)
    }
}

#[test]
fn the_check_names_the_promise_that_a_store_breaks() {
    for (flaw, promise) in [
        (Flaw::SwapsBlindly, "just if the value is the old one"),
        (Flaw::ReadsThenSwaps, "a swap is atomic"),
        (Flaw::KeepsForAnHour, "what is left of the lifetime"),
        (Flaw::SlidesItsWindow, "a window opens with its first count"),
        (Flaw::HasOneChannel, "messages of its channel"),
    ] {
        assert_says(check_store(&Flawed(Memory::new(), flaw)).unwrap_err(), promise);
    }
}

#[test]
fn a_full_memory_refuses_new_keys_and_keeps_the_old_ones_until_they_expire() {
    let store = Memory::with_capacity(64 << 10);
    let add = |n: usize, lifetime| store.swap(&n.to_string(), None, Some(&[0; 1000]), lifetime);
    let count = (0..1000).take_while(|&n| add(n, HOUR).is_ok()).count();
    assert!((40..=48).contains(&count), "{count}");
    assert_eq!(add(count, HOUR).unwrap_err().kind(), ErrorKind::StorageFull);
    assert!((0..count).all(|n| store.read(&n.to_string()).unwrap().is_some()));

    let grow =
        |size| store.swap("0", Some(&[0; 1000]), Some(&vec![0; size]), Duration::from_millis(1));
    assert_eq!(grow(40_000).unwrap_err().kind(), ErrorKind::StorageFull);
    assert!(grow(10_000).unwrap());
    eventually(|| add(count, HOUR).is_ok());
}

#[cfg(feature = "sqlite")]
#[test]
fn swaps_that_share_a_commit_each_count_once_and_are_in_the_file() {
    use litemcp::store::Sqlite;

    let folder = tempfile::tempdir().unwrap();
    let open = || Sqlite::open(folder.path().join("calls.db")).unwrap();
    let (store, other, hour) = (open(), open(), Duration::from_secs(3600));
    let claim = |n: u32| {
        let has_won = store.swap(&n.to_string(), None, Some(b"taken"), hour).unwrap();
        assert!(other.read(&n.to_string()).unwrap().is_some());
        has_won
    };
    let wins: usize = std::thread::scope(|scope| {
        let threads = [(); 16].map(|()| scope.spawn(|| (0..100).filter(|&n| claim(n)).count()));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!(wins, 100);
}
