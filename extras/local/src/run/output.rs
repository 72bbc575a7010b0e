//! Keeps the start and the end of what a command prints, and makes them text for a model.

use std::collections::VecDeque;
use std::io::{self, PipeWriter, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Both together fit each host, even if JSON escapes every character.
const SHOWN_START_BYTES: usize = 6000;
const SHOWN_END_BYTES: usize = 12_000;
/// More is kept than is shown, since escapes and progress bars are yet to be taken out.
pub(super) const KEPT_BYTES: usize = 256 << 10;

pub(super) struct Collector {
    kept: Arc<Mutex<Kept>>,
    reader: JoinHandle<()>,
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    head_bytes: usize,
    /// The bytes between the two.
    dropped: u64,
    tail: VecDeque<u8>,
}

impl Collector {
    pub(super) fn start(head_bytes: usize) -> io::Result<(Self, PipeWriter)> {
        let (mut input, pipe) = io::pipe()?;
        let kept = Arc::new(Mutex::new(Kept { head_bytes, ..Kept::default() }));
        let (own, mut bytes) = (Arc::clone(&kept), vec![0; 64 << 10]);
        let reader = thread::Builder::new().spawn(move || {
            loop {
                match input.read(&mut bytes) {
                    Ok(count @ 1..) => lock(&own).push(&bytes[..count]),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => break,
                }
            }
        })?;
        Ok((Self { kept, reader }, pipe))
    }

    /// A process that could not be ended may keep the pipe open.
    pub(super) fn await_end(&self, until: Instant) {
        while !self.reader.is_finished() && Instant::now() < until {
            thread::sleep(Duration::from_micros(100));
        }
    }

    pub(super) fn whole(&self) -> Option<Vec<u8>> {
        let mut kept = lock(&self.kept);
        kept.tail.is_empty().then(|| std::mem::take(&mut kept.head))
    }

    pub(super) fn latest_line(&self) -> String {
        let kept = lock(&self.kept);
        let mut end: Vec<_> =
            kept.head.iter().chain(&kept.tail).rev().take(2048).copied().collect();
        end.reverse();
        format!("{:.200}", as_text(&end).trim_end().lines().last().unwrap_or_default().trim())
    }

    pub(super) fn excerpt(&self) -> String {
        let kept = &mut *lock(&self.kept);
        let tail = &*kept.tail.make_contiguous();
        let text = match kept.dropped {
            0 => as_text(&[&kept.head, tail].concat()),
            _ => as_text(&kept.head) + &as_text(tail),
        };
        if kept.dropped == 0 && text.len() <= SHOWN_START_BYTES + SHOWN_END_BYTES {
            return text.trim_end().to_owned();
        }
        let start = start_of(&text);
        let end = end_of(&text[start.len()..]);
        let left_out = kept.dropped + (text.len() - start.len() - end.len()) as u64;
        format!("{}\n[{left_out} bytes are left out here]\n{}", start.trim_end(), end.trim_end())
    }
}

fn lock(kept: &Mutex<Kept>) -> MutexGuard<'_, Kept> {
    kept.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Kept {
    fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(self.head_bytes - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        self.dropped += self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES)).len() as u64;
    }
}

/// Each line by itself, so that an escape which never ends cannot swallow the rest.
fn as_text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for line in String::from_utf8_lossy(bytes).split('\n') {
        // A progress bar draws each state over the one before.
        let states = line.rsplit('\r').map(|state| anstream::adapter::strip_str(state).to_string());
        let last = { states }.find(|state| !state.trim().is_empty()).unwrap_or_default();
        text.extend(last.chars().filter(|c| *c == '\t' || !c.is_control()).chain(['\n']));
    }
    text.pop();
    text
}

/// Up to the end of a line, if one is near.
fn start_of(text: &str) -> &str {
    let start = (0..=SHOWN_START_BYTES).rev().find_map(|end| text.get(..end)).unwrap_or_default();
    start.rfind('\n').filter(|end| *end > SHOWN_START_BYTES / 2).map_or(start, |end| &start[..=end])
}

fn end_of(text: &str) -> &str {
    let mut starts = text.len().saturating_sub(SHOWN_END_BYTES)..text.len();
    let end = starts.find_map(|from| text.get(from..)).unwrap_or_default();
    end.find('\n').filter(|from| *from < SHOWN_END_BYTES / 2).map_or(end, |from| &end[from + 1..])
}
