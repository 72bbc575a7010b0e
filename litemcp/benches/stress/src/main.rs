//! A million good calls among idle, dripping, oversized, panicking and stuck ones, on loopback.
//!
//! It fails unless every good call gets its own answer, the server stays under 1 GiB, and its
//! threads and memory return to their idle level. It needs Linux and `ulimit -n 16384`.

mod peers;
#[path = "../../process.rs"]
mod process;
mod server;

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::process::Process;

const GOOD_CLIENTS: u64 = 16;
const CALLS_EACH: u64 = 62_500;
const MEMORY_CAP_KIB: u64 = 1 << 20;
/// What the allocator and the cache of thread stacks may keep for reuse.
const MEMORY_SLACK_KIB: u64 = 16 << 10;

fn main() {
    if let Some(address) = env::args().nth(1) {
        return server::serve(&address);
    }
    let server = Process::start(|address| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.arg(address);
        command
    });
    let level = || (server.status("Threads"), server.status("VmRSS"));
    thread::sleep(Duration::from_secs(2));
    let (idle, started) = (level(), Instant::now());

    let (address, is_over) = (server.address, AtomicBool::new(false));
    let mut most_threads = 0;
    thread::scope(|scope| {
        let bad = peers::BAD.map(|(name, peer)| {
            (
                name,
                scope.spawn({
                    let is_over = &is_over;
                    move || peer(address, &|| !is_over.load(Relaxed))
                }),
            )
        });
        // The others are in place before the good calls start.
        thread::sleep(Duration::from_secs(3));
        let good: Vec<_> = (0..GOOD_CLIENTS)
            .map(|client| {
                scope.spawn(move || peers::good(address, client * CALLS_EACH, CALLS_EACH))
            })
            .collect();
        while !good.iter().all(thread::ScopedJoinHandle::is_finished) {
            is_over.fetch_or(server.status("VmHWM") > MEMORY_CAP_KIB, Relaxed);
            most_threads = most_threads.max(level().0);
            thread::sleep(Duration::from_millis(50));
        }
        is_over.store(true, Relaxed);
        let answered: u64 = good.into_iter().map(|client| client.join().unwrap()).sum();
        println!("{answered} good calls answered rightly in {:.0?}", started.elapsed());
        for (name, peer) in bad {
            println!("{} {name}", peer.join().unwrap());
        }
    });

    let peak = server.status("VmHWM");
    let is_idle = |(threads, memory)| threads <= idle.0 && memory <= idle.1 + MEMORY_SLACK_KIB;
    let waiting = Instant::now();
    while !is_idle(level()) && waiting.elapsed() < Duration::from_secs(30) {
        thread::sleep(Duration::from_millis(200));
    }
    println!(
        "threads and KiB: {idle:?} before, {:?} at most, {:?} after",
        (most_threads, peak),
        level()
    );
    assert!(peak <= MEMORY_CAP_KIB && is_idle(level()));
}
