//! Reads messages, and serves each on the thread that has read it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};
use std::{io, thread};

use litemcp::ServerCore;
use litemcp::server::Session;

use crate::drain::Drain;
use crate::input::Input;
use crate::output::Output;
use crate::turns::{MessageNumber, Turns};
use crate::{lock, relay, streams};

pub(crate) struct Connection {
    server: ServerCore,
    session: Session,
    pub(crate) wire: Arc<Wire>,
}

/// The part that holds no server. A thread may stay blocked on it while the server's state is dropped.
pub(crate) struct Wire {
    input: Mutex<Input>,
    pub(crate) output: Output,
    pub(crate) turns: Turns,
    pub(crate) is_interrupted: AtomicBool,
}

impl Connection {
    pub(crate) fn open(server: ServerCore) -> io::Result<Self> {
        let wire = Arc::new(Wire {
            input: Mutex::new(Input::new(streams::take_input()?, server.max_body_bytes())),
            output: Output::new(crate::take_stdout()?, server.drain_timeout()),
            turns: Turns::default(),
            is_interrupted: false.into(),
        });
        let own = Arc::clone(&wire);
        let session = server.session(None, move |message| own.send(message, None));
        Ok(Self { server, session, wire })
    }

    /// This thread runs no handler, so that it can return while one is stuck.
    pub(crate) fn serve(self) -> io::Result<()> {
        let mut relay = relay::divert(None)?;
        let (wire, this) = (Arc::clone(&self.wire), Arc::new(self));
        this.call_reader()?;
        relay.start()?;
        // If no thread can be started, the input waits until a call has ended.
        let outcome = wire.turns.supervise(|| _ = this.call_reader());
        this.session.end_input();
        Drain { server: &this.server, session: &this.session, wire: &wire }.run();
        // The server's state may print as it is dropped.
        drop(this);
        drop(relay);
        outcome.and_then(|()| wire.output.failure().map_or(Ok(()), Err))
    }

    fn call_reader(self: &Arc<Self>) -> io::Result<()> {
        self.wire.turns.call_reader(|| {
            let (wire, this) = (Arc::clone(&self.wire), Arc::downgrade(self));
            let thread = thread::Builder::new().name("litemcp".to_owned());
            thread.stack_size(self.server.stack_size()).spawn(move || wire.work(&this)).map(drop)
        })
    }

    fn answer(self: Arc<Self>, line: &[u8], number: MessageNumber) {
        let (this, wire) = (Arc::downgrade(&self), Arc::clone(&self.wire));
        let read_on = move || {
            let Some(this) = this.upgrade() else { return };
            this.wire.turns.release(number);
            // If an earlier call is slow, this one may be too, and a burst of them should not take a tick each.
            if this.session.unanswered_calls() > 1 {
                let _ = this.call_reader();
            }
        };
        let incoming = self.session.receive(line).when_admitted(read_on);
        incoming.reply_to(move |reply| wire.send(reply, Some(number)));
    }
}

impl Wire {
    /// Serves nothing more, and cancels the calls that are running.
    pub(crate) fn interrupt(&self) {
        self.is_interrupted.store(true, Relaxed);
        self.turns.end(None);
    }

    fn work(&self, connection: &Weak<Connection>) {
        relay::flush_at_exit();
        let mut line = Vec::new();
        while self.turns.take() {
            let read = if self.output.await_room() {
                lock(&self.input).read(&mut line)
            } else {
                Ok(false)
            };
            if !matches!(read, Ok(true)) {
                return self.turns.end(read.err());
            }
            let Some(number) = self.turns.begin() else { return };
            connection
                .upgrade()
                .into_iter()
                .for_each(|connection| connection.answer(&line, number));
            if !self.turns.finish(number) {
                return;
            }
        }
    }

    /// The write may block, so the thread that answers `message` first gives up its turn to read.
    fn send(&self, line: &[u8], message: Option<MessageNumber>) {
        if !self
            .output
            .send(line, || message.into_iter().for_each(|number| self.turns.release(number)))
        {
            self.turns.end(None);
        }
    }
}
