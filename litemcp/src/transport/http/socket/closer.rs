//! Ends connections on one thread that never blocks: those that were refused, and those that may still be sending.
//!
//! A probe of `/health` must not be refused, or a replica would be killed for being busy. So the first line of a
//! refused request is read. And closing a socket that has unread input resets it, so that the client's system may
//! throw the response away. So input is read and dropped for a while.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::connections::PATIENCE;
use crate::threads::lock;
use crate::transport::http::endpoint::health;
use crate::transport::http::framing::{BodyEnd, write_head};
use crate::transport::http::response::Response;

/// Beyond these, the oldest are closed at once.
const MAX_SOCKETS: usize = 512;
const LONGEST: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(1);
/// How long a socket has for its first line when its descriptor is needed. A client sends that right after connecting.
const SHORT_PATIENCE: Duration = Duration::from_millis(10);
/// The standard library cannot wait for many sockets at once.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Its thread is there from the start, since it is needed when the system has none. It ends when this is dropped.
pub(super) struct Closer {
    arrivals: Arc<Mutex<Arrivals>>,
    thread: Thread,
}

#[derive(Default)]
struct Arrivals {
    sockets: Vec<Closing>,
    is_short_of_descriptors: bool,
}

struct Closing {
    stream: Arc<TcpStream>,
    /// Present until it has been sent.
    refusal: Option<Response>,
    since: Instant,
    last_input: Instant,
}

impl Closer {
    pub(super) fn start() -> io::Result<Self> {
        let arrivals = Arc::default();
        let arrived = Arc::downgrade(&arrivals);
        let builder = thread::Builder::new().name("litemcp".to_owned()).stack_size(256 << 10);
        Ok(Self { arrivals, thread: builder.spawn(move || close_all(&arrived))?.thread().clone() })
    }

    /// Sends `refusal` first, unless the request is a probe. It never blocks.
    pub(super) fn close(&self, stream: Arc<TcpStream>, refusal: Option<Response>) {
        if refusal.is_none() {
            let _ = stream.shutdown(Shutdown::Write);
        }
        if stream.set_nonblocking(true).is_err() {
            return;
        }
        let (now, mut arrivals) = (Instant::now(), lock(&self.arrivals));
        let mut closing = Closing { stream, refusal, since: now, last_input: now };
        if arrivals.sockets.len() < MAX_SOCKETS {
            arrivals.sockets.push(closing);
            self.thread.unpark();
        } else {
            closing.goes_on(true, &mut [0; 2048]);
        }
    }

    /// Has it close the sockets that have been answered, or else the oldest. Otherwise each would keep a
    /// descriptor for a second, while a probe waits to be accepted.
    pub(super) fn shed(&self) {
        lock(&self.arrivals).is_short_of_descriptors = true;
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        self.arrivals = Arc::default();
        self.thread.unpark();
    }
}

fn close_all(arrived: &Weak<Mutex<Arrivals>>) {
    let (mut all, mut sink) = (Vec::new(), Vec::new());
    loop {
        let news = arrived.upgrade().map(|arrivals| std::mem::take(&mut *lock(&arrivals)));
        if news.is_none() && all.is_empty() {
            return;
        }
        let Arrivals { sockets, is_short_of_descriptors: is_short } = news.unwrap_or_default();
        all.extend(sockets);
        if all.is_empty() {
            (all, sink) = (Vec::new(), Vec::new());
            thread::park();
            continue;
        }
        sink.resize(64 << 10, 0);
        let count = all.len();
        all.retain_mut(|one| one.goes_on(false, &mut sink) && !(is_short && one.refusal.is_none()));
        let sheds_oldest =
            is_short && all.len() == count && all[0].since.elapsed() > SHORT_PATIENCE;
        let excess = all.len().saturating_sub(MAX_SOCKETS).max(sheds_oldest.into());
        for mut oldest in all.drain(..excess) {
            oldest.goes_on(true, &mut sink);
        }
        thread::sleep(POLL_INTERVAL);
    }
}

impl Closing {
    fn goes_on(&mut self, must_go: bool, sink: &mut [u8]) -> bool {
        if self.refusal.is_some() && !self.try_answer(must_go || self.since.elapsed() > PATIENCE) {
            return true;
        }
        // A bounded turn, so that a fast sender does not keep the others waiting.
        for _ in 0..32 {
            match (&*self.stream).read(sink) {
                Ok(1..) => self.last_input = Instant::now(),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                _ => return false,
            }
        }
        !must_go && self.since.elapsed() < LONGEST && self.last_input.elapsed() < LONGEST_SILENCE
    }

    /// Says `false` if the first line has yet to arrive. A socket that has sent nothing has room for any answer.
    fn try_answer(&mut self, is_overdue: bool) -> bool {
        let mut start = [0; 2048];
        let peeked = self.stream.peek(&mut start).map_err(|error| error.kind());
        let has_left = !matches!(peeked, Ok(1..) | Err(ErrorKind::WouldBlock));
        let start = String::from_utf8_lossy(&start[..peeked.unwrap_or(0)]);
        let mut words = start.split([' ', '?']);
        let (method, path, is_complete) =
            (words.next().unwrap_or_default(), words.next(), words.next().is_some());
        let Some(refusal) = self.refusal.take_if(|_| is_complete || is_overdue || has_left) else {
            return false;
        };
        let Response { head, body } = path.and_then(|path| health(method, path)).unwrap_or(refusal);
        let head = write_head(&head, BodyEnd::Length(body.len()), Some("close"));
        let body = if method == "HEAD" { &[] } else { &*body };
        let _ = (&*self.stream).write_all(&[&head, body].concat());
        let _ = self.stream.shutdown(Shutdown::Write);
        true
    }
}
