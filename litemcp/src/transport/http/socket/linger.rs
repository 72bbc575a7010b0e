//! Closes a connection without losing the last response.
//!
//! Closing a socket that has unread input resets it, and the client's system may then throw away
//! what it has received. So the input is read and dropped for a while first, on one shared thread.

use std::io::{ErrorKind, Read};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::threads::{OnDemand, lock};

const MAX_SOCKETS: usize = 512;
const LONGEST: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(5);

struct Lingering {
    stream: Arc<TcpStream>,
    since: Instant,
    last_input: Instant,
}

static ARRIVALS: Mutex<Vec<Lingering>> = Mutex::new(Vec::new());
static THREAD: LazyLock<OnDemand> = LazyLock::new(OnDemand::default);

pub(super) fn close(stream: Arc<TcpStream>) {
    if stream.shutdown(Shutdown::Write).and_then(|()| stream.set_nonblocking(true)).is_err() {
        return;
    }
    let mut arrivals = lock(&ARRIVALS);
    if THREAD.run(discard_input) {
        let now = Instant::now();
        arrivals.push(Lingering { stream, since: now, last_input: now });
    }
}

fn discard_input() {
    let (mut all, mut sink) = (Vec::new(), vec![0; 64 << 10]);
    loop {
        all.append(&mut lock(&ARRIVALS));
        if all.is_empty() {
            return;
        }
        all.retain_mut(|lingering| lingering.goes_on(&mut sink));
        all.drain(..all.len().saturating_sub(MAX_SOCKETS));
        thread::sleep(PAUSE);
    }
}

impl Lingering {
    fn goes_on(&mut self, sink: &mut [u8]) -> bool {
        // A bounded turn, so that a fast sender does not keep the others waiting.
        for _ in 0..32 {
            match (&*self.stream).read(sink) {
                Ok(1..) => self.last_input = Instant::now(),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                _ => return false,
            }
        }
        self.since.elapsed() < LONGEST && self.last_input.elapsed() < LONGEST_SILENCE
    }
}
