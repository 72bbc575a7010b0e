//! One connection, request after request.

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connections::{Permit, all_busy};
use super::linger;
use super::source::{NoInput, SocketSource};
use super::writer::SocketWriter;
use crate::json::{JsonWriter, free_spares};
use crate::threads::{Claim, catch};
use crate::transport::http::body_limit::BodyLimit;
use crate::transport::http::endpoint::{AfterAnswer, ResponseWriter, health};
use crate::transport::http::framing::{BodyLength, CONTINUE, Framing, Reader};
use crate::transport::http::response::Response;
use crate::transport::http::{Endpoint, Limits};

/// Buffers up to this size are kept while the connection is idle.
const SMALL_BUFFERS: usize = 64 << 10;
/// Larger ones are kept for a moment, in case the next call is as large.
const LARGE_BUFFER_LIFETIME: Duration = Duration::from_millis(500);

enum Next {
    Continue,
    /// Lets go of the socket, which closes unless a subscription has taken it over.
    Close,
    /// The client may still be sending.
    Linger,
}

pub(super) fn serve(endpoint: &Endpoint, permit: &Arc<Permit>, peer: SocketAddr) {
    let limits = &endpoint.settings.limits;
    let mut connection = Connection {
        endpoint,
        limits,
        permit,
        peer,
        source: SocketSource::new(permit, limits.io_timeout),
        reader: Reader::default(),
        budget: endpoint.body_limit(),
        out: JsonWriter::default(),
        kept_buffers: endpoint.dispatcher.request_budget.claim(),
    };
    let next = catch(|| connection.run());
    if let (Some(stream), Ok(Next::Linger)) = (permit.release_stream(), next) {
        linger::close(stream);
    }
    free_spares();
    permit.leave();
}

struct Connection<'c> {
    endpoint: &'c Endpoint,
    limits: &'c Limits,
    permit: &'c Arc<Permit>,
    peer: SocketAddr,
    source: SocketSource<'c>,
    reader: Reader,
    budget: BodyLimit,
    out: JsonWriter,
    /// The memory of large buffers between two requests.
    kept_buffers: Claim,
}

impl Connection<'_> {
    fn run(&mut self) -> Next {
        let configure = |stream: Arc<TcpStream>| {
            // Some systems hand down the listener's mode, which is non-blocking at shutdown.
            stream.set_nonblocking(false)?;
            stream.set_nodelay(true)?;
            stream.set_write_timeout(Some(self.limits.io_timeout))
        };
        if !matches!(self.permit.stream().map(configure), Some(Ok(()))) {
            return Next::Close;
        }
        while self.wait_for_request().is_ok() {
            self.kept_buffers.release();
            self.source.restart_clock();
            let began = self.permit.turns().clock();
            let next = self.serve_request();
            self.budget.claim.release();
            match next {
                Ok(Next::Continue) => self.permit.turns().pass(began),
                Ok(last) => return last,
                Err(refusal) => {
                    // What has arrived of its body no longer counts, so it must not stay.
                    self.reader = Reader::default();
                    self.writer(None).send(&refusal.head, &refusal.body, None);
                    return Next::Linger;
                }
            }
        }
        Next::Close
    }

    fn wait_for_request(&mut self) -> Result<(), NoInput> {
        let (since, mut patience) = (Instant::now(), Some(self.limits.idle_timeout));
        while !self.reader.has_request() {
            // Empty lines are no request, and so do not restart the clock.
            let left = patience.take();
            let left =
                left.unwrap_or_else(|| self.limits.idle_timeout.saturating_sub(since.elapsed()));
            let holds_much = self.reader.capacity() + self.out.capacity() > SMALL_BUFFERS;
            let wait = if holds_much { left.min(LARGE_BUFFER_LIFETIME) } else { left };
            match self.reader.fill(|buffer| self.source.read_first(buffer, wait)) {
                Err(NoInput::TimedOut) if holds_much => {
                    self.shrink();
                    free_spares();
                }
                result => result?,
            }
        }
        Ok(())
    }

    fn shrink(&mut self) {
        self.reader.shrink();
        self.out = JsonWriter::default();
        self.kept_buffers.release();
    }

    fn serve_request(&mut self) -> Result<Next, Response> {
        let (mut head, framing) = self.reader.read_head(&mut self.source, self.limits)?;
        if !self.permit.is_still_valid(self.limits.max_connections)
            && health(head.method(), head.path()).is_none()
        {
            return Err(all_busy(self.limits.max_connections));
        }
        head.peer = Some(self.peer);
        let omits_body = head.method() == "HEAD";
        let request = match self.endpoint.check_head(head) {
            Ok(request) => request,
            Err(response) => return Ok(self.answer_from_head(&response, framing, omits_body)),
        };

        let mut writer = self.writer(Some(framing));
        if let BodyLength::Exactly(length) = framing.body {
            self.budget.check_size(length).map_err(|refusal| request.refuse(refusal))?;
        }
        if framing.expects_continue {
            writer.write([CONTINUE]);
        }
        let body = self.reader.read_body(&mut self.source, framing.body, &self.budget, self.limits);
        let body = body.map_err(|refusal| request.refuse(refusal))?;
        let body_len = body.len();
        let is_reusable =
            match self.endpoint.answer(request, body, &self.budget, writer, &mut self.out) {
                AfterAnswer::Reusable => true,
                AfterAnswer::Closed => false,
                AfterAnswer::HandedOver => return Ok(Next::Close),
            };

        self.out.offer_memory();
        self.keep_or_free_buffers(body_len + self.out.as_bytes().len());
        Ok(next(is_reusable, framing.keep_alive))
    }

    /// Large buffers are kept only while calls need them, and while half of the budget is free.
    fn keep_or_free_buffers(&mut self, needed: usize) {
        let (held, budget) =
            (self.reader.capacity() + self.out.capacity(), self.kept_buffers.budget());
        let is_worth_keeping = || held / 16 <= needed && budget.left() > budget.limit() / 2 + held;
        if held > SMALL_BUFFERS && !(is_worth_keeping() && self.kept_buffers.grow_to(held)) {
            self.shrink();
        }
    }

    fn answer_from_head(&self, response: &Response, framing: Framing, omits_body: bool) -> Next {
        // The body is not read, so the connection cannot be reused: the next request lies behind it.
        let has_body = framing.body != BodyLength::Exactly(0);
        let mut writer = self.writer(Some(framing).filter(|_| !has_body));
        let body = if omits_body { &[] } else { &*response.body };
        writer.send_announcing(&response.head, response.body.len(), body);
        next(writer.is_reusable(), has_body || framing.keep_alive)
    }

    fn writer(&self, framing: Option<Framing>) -> SocketWriter {
        SocketWriter::new(self.permit, framing, self.limits.io_timeout)
    }
}

fn next(is_reusable: bool, client_may_send: bool) -> Next {
    match (is_reusable, client_may_send) {
        (true, _) => Next::Continue,
        (false, true) => Next::Linger,
        (false, false) => Next::Close,
    }
}
