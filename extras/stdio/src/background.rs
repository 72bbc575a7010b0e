//! Serves on another thread, for a future of any runtime.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::{io, thread};

use crate::connection::{Connection, Wire};
use crate::{lock, relay};

struct StopOnDrop(Arc<Wire>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.turns.end(None);
    }
}

pub(crate) async fn serve(connection: Connection, stop: impl Future) -> io::Result<()> {
    relay::flush_at_exit();
    let (mut stop, mut guard) = (pin!(stop), Some(StopOnDrop(Arc::clone(&connection.wire))));
    let slot = Arc::new(Mutex::new((None, Waker::noop().clone())));
    let filled = Arc::clone(&slot);
    thread::Builder::new().name("litemcp".to_owned()).spawn(move || {
        let served = connection.serve();
        let (outcome, waker) = &mut *lock(&filled);
        *outcome = Some(served);
        waker.wake_by_ref();
    })?;
    poll_fn(|cx| {
        guard.take_if(|_| stop.as_mut().poll(cx).is_ready());
        let (outcome, waker) = &mut *lock(&slot);
        waker.clone_from(cx.waker());
        outcome.take().map_or(Poll::Pending, Poll::Ready)
    })
    .await
}
