//! The one test that every store must pass.

use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::error::io_error;
use crate::extensions::store::Store;

const MINUTE: Duration = Duration::from_secs(60);
const MOMENT: Duration = Duration::from_millis(100);
const THREADS: u64 = 4;
const STEPS: u64 = 25;

/// Holds a store to what [`Store`] promises, and names the first promise that it breaks.
///
/// It takes about a second. Its keys start with `litemcp::check:`, and expire within a minute.
///
/// ```
/// litemcp::testing::check_store(&litemcp::store::Memory::new())?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn check_store(store: &impl Store) -> io::Result<()> {
    let run = RandomState::new().hash_one(0);
    let key = |n| format!("litemcp::check:{run:x}:{n}");
    swaps(store, &key(0))?;
    odd_values(store, &key(1))?;
    lifetimes(store, &key(2))?;
    counts(store, &key(3))?;
    races(store, &key(4))?;
    messages(store, &key(5))
}

fn promise(is_kept: bool, what: &str) -> io::Result<()> {
    let broken =
        || io_error(io::ErrorKind::Other, format!("the store breaks its promise that {what}"));
    is_kept.then_some(()).ok_or_else(broken)
}

fn value_of(store: &impl Store, key: &str) -> io::Result<Option<Vec<u8>>> {
    Ok(store.read(key)?.map(|(value, _)| value))
}

fn swaps(store: &impl Store, key: &str) -> io::Result<()> {
    let states: [Option<&[u8]>; 4] = [None, Some(b""), Some(b"one"), Some(b"One")];
    let mut current = None;
    for start in states {
        for (old, new) in states.into_iter().flat_map(|old| states.map(|new| (old, new))) {
            store.swap(key, current, start, MINUTE)?;
            let has_swapped = store.swap(key, old, new, MINUTE)?;
            promise(
                has_swapped == (old == start),
                "a swap succeeds just if the value is the old one",
            )?;
            current = if has_swapped { new } else { start };
            promise(
                value_of(store, key)?.as_deref() == current,
                "a read gives what was swapped in",
            )?;
        }
    }
    Ok(())
}

fn odd_values(store: &impl Store, key: &str) -> io::Result<()> {
    let large: Vec<u8> = (0..=u8::MAX).cycle().take(4 << 20).collect();
    let keys = ["", " é*'\"\r\n%{}", " É*'\"\r\n%{}"].map(|end| format!("{key}{end}"));
    let values = [&large[..], &large[..256], &large[1..]];
    for (key, value) in keys.iter().zip(values) {
        promise(store.swap(key, None, Some(value), MINUTE)?, "keys that differ are kept apart")?;
    }
    for (key, value) in keys.iter().zip(values) {
        let is_whole = value_of(store, key)?.as_deref() == Some(value)
            && store.swap(key, Some(value), None, MINUTE)?;
        promise(is_whole, "a value may be any bytes, up to 4 MiB")?;
    }
    Ok(())
}

fn lifetimes(store: &impl Store, key: &str) -> io::Result<()> {
    let left = || Ok::<_, io::Error>(store.read(key)?.map_or(Duration::ZERO, |(_, left)| left));
    store.swap(key, None, Some(b"old"), MINUTE / 2)?;
    store.swap(key, Some(b"old"), Some(b"old"), MINUTE)?;
    promise(left()? > MINUTE / 2, "each swap sets the lifetime anew")?;
    thread::sleep(MOMENT);
    store.swap(key, Some(b"other"), Some(b"new"), MINUTE)?;
    promise(
        left()? <= MINUTE.saturating_sub(MOMENT / 2),
        "a read tells what is left of the lifetime",
    )?;

    store.swap(key, Some(b"old"), Some(b"old"), MOMENT)?;
    thread::sleep(MOMENT * 2);
    let is_absent = store.read(key)?.is_none()
        && !store.swap(key, Some(b"old"), Some(b"new"), MINUTE)?
        && store.swap(key, None, Some(b"new"), MINUTE)?;
    promise(is_absent, "a value that has expired is absent")
}

fn counts(store: &impl Store, key: &str) -> io::Result<()> {
    let (first, _) = store.count(key, MINUTE)?;
    thread::sleep(MOMENT);
    let (second, left) = store.count(key, MINUTE)?;
    promise((first, second) == (1, 2), "a counter counts from 1")?;
    let is_first_window = left > MINUTE / 2 && left <= MINUTE.saturating_sub(MOMENT / 2);
    promise(is_first_window, "a window opens with its first count")?;

    let short = format!("{key}:short");
    store.count(&short, MOMENT)?;
    thread::sleep(MOMENT * 2);
    promise(store.count(&short, MINUTE)?.0 == 1, "a counter starts anew after its window")
}

fn races(store: &impl Store, key: &str) -> io::Result<()> {
    let (counter, started) = (format!("{key}:counter"), Instant::now());
    let append = || loop {
        let old = value_of(store, key)?;
        let new = [old.as_deref().unwrap_or_default(), b"+"].concat();
        if store.swap(key, old.as_deref(), Some(&new), MINUTE)? {
            return store.count(&counter, MINUTE);
        }
        promise(started.elapsed() < MINUTE, "one of several swaps succeeds")?;
    };
    thread::scope(|scope| {
        let all: Vec<_> = (0..THREADS)
            .map(|_| scope.spawn(|| (0..STEPS).try_for_each(|_| append().map(drop))))
            .collect();
        all.into_iter()
            .try_for_each(|one| one.join().unwrap_or_else(|_| promise(false, "it does not panic")))
    })?;
    let length = value_of(store, key)?.map_or(0, |value| value.len() as u64);
    promise(length == THREADS * STEPS, "a swap is atomic")?;
    promise(store.count(&counter, MINUTE)?.0 == THREADS * STEPS + 1, "a count is atomic")
}

fn messages(store: &impl Store, channel: &str) -> io::Result<()> {
    let sent: [&[u8]; 3] = [b"first", b"\0\xff\r\n", b"last"];
    store.publish(channel, b"too early")?;
    let (is_in_place, subscriptions) = mpsc::channel();
    let listen = |is_in_place: mpsc::Sender<()>| {
        let (mut is_in_place, mut heard, started) = (Some(is_in_place), Vec::new(), Instant::now());
        store.subscribe(channel, &mut |message| {
            drop(is_in_place.take());
            heard.extend(message.map(<[u8]>::to_vec));
            let is_over = heard.len() == sent.len() || started.elapsed() > MINUTE / 6;
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        promise(heard == sent, "each subscriber hears the later messages of its channel, in order")
    };
    thread::scope(|scope| {
        let both = [is_in_place.clone(), is_in_place].map(|own| scope.spawn(|| listen(own)));
        // It waits until the subscriptions are in place.
        let _ = subscriptions.recv_timeout(MINUTE / 6);
        store.publish(&format!("{channel}:other"), b"elsewhere")?;
        sent.iter().try_for_each(|message| store.publish(channel, message))?;
        both.into_iter()
            .try_for_each(|one| one.join().unwrap_or_else(|_| promise(false, "it does not panic")))
    })
}
