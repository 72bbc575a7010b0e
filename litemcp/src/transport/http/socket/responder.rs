//! Reads the requests of a connection, and answers them.

use std::time::{Duration, Instant};

use super::connection::{Connection, NoInput};
use super::connections::all_busy;
use super::writer::SocketWriter;
use crate::json::JsonWriter;
use crate::threads::catch;
use crate::transport::http::body_limit::BodyLimit;
use crate::transport::http::endpoint::{AfterAnswer, ResponseWriter, health};
use crate::transport::http::framing::{BodyLength, CONTINUE, Framing, Reader};
use crate::transport::http::response::Response;
use crate::transport::http::{Endpoint, Limits};

#[derive(PartialEq)]
enum Next {
    Continue,
    /// Lets go of the socket, which closes unless a subscription has taken it over.
    Close,
    /// The client may still be sending.
    Linger,
}

/// The buffers of one thread. They hold nothing of a connection while it is idle.
pub(super) struct Responder<'e> {
    endpoint: &'e Endpoint,
    limits: &'e Limits,
    reader: Reader,
    budget: BodyLimit,
    out: JsonWriter,
}

impl<'e> Responder<'e> {
    pub(super) fn new(endpoint: &'e Endpoint) -> Self {
        let (reader, out) = (Reader::default(), JsonWriter::default());
        let (limits, budget) = (&endpoint.settings.limits, endpoint.body_limit());
        Self { endpoint, limits, reader, budget, out }
    }

    /// Waits for input. Empty lines are no request, and cannot keep a connection open.
    pub(super) fn receive(
        &mut self,
        connection: &mut Connection,
        wait: Duration,
    ) -> Result<(), NoInput> {
        self.reader.fill(|buffer| connection.read_first(buffer, wait))?;
        let is_overdue = !self.reader.has_request()
            && connection.first_empty_line.get_or_insert_with(Instant::now).elapsed()
                > self.limits.idle_timeout;
        if is_overdue { Err(NoInput::Ended) } else { Ok(()) }
    }

    /// Answers each request that has begun, and says whether the connection stays open.
    pub(super) fn answer_all(&mut self, connection: &mut Connection) -> bool {
        let mut next = Next::Continue;
        while next == Next::Continue && self.reader.has_request() {
            connection.begin_request();
            next = catch(|| self.answer(connection)).unwrap_or(Next::Close);
            self.budget.claim.release();
            self.reader.offer_memory();
            self.out.offer_memory();
        }
        match next {
            Next::Continue => return true,
            Next::Close => connection.permit.close_now(),
            Next::Linger => connection.permit.close(None),
        }
        self.reader = Reader::default();
        false
    }

    fn answer(&mut self, connection: &mut Connection) -> Next {
        self.try_answer(connection).unwrap_or_else(|refusal| {
            // What has arrived of its body no longer counts, so it must not stay.
            self.reader = Reader::default();
            self.budget.claim.release();
            self.endpoint.report(&refusal);
            self.writer(connection, None).send(&refusal.head, &refusal.body, None);
            Next::Linger
        })
    }

    fn try_answer(&mut self, connection: &mut Connection) -> Result<Next, Response> {
        let (mut head, framing) = self.reader.read_head(connection, self.limits)?;
        if !connection.permit.is_still_valid(self.limits.max_connections)
            && health(head.method(), head.path()).is_none()
        {
            return Err(all_busy(self.limits.max_connections));
        }
        head.peer = Some(connection.peer);
        let omits_body = head.method() == "HEAD";
        let request = match self.endpoint.check_head(head) {
            Ok(request) => request,
            Err(response) => {
                return Ok(self.answer_from_head(connection, &response, framing, omits_body));
            }
        };

        let mut writer = self.writer(connection, Some(framing));
        if let BodyLength::Exactly(length) = framing.body {
            self.budget.check_size(length).map_err(|refusal| request.refuse(refusal))?;
        }
        if framing.expects_continue {
            writer.write([CONTINUE]);
        }
        let body = self.reader.read_body(connection, framing.body, &self.budget, self.limits);
        let body = body.map_err(|refusal| request.refuse(refusal))?;
        let is_reusable =
            match self.endpoint.answer(request, body, &self.budget, writer, &mut self.out) {
                AfterAnswer::Reusable => true,
                AfterAnswer::Closed => false,
                AfterAnswer::HandedOver => return Ok(Next::Close),
            };

        Ok(next(is_reusable, framing.keep_alive))
    }

    fn answer_from_head(
        &self,
        connection: &Connection,
        response: &Response,
        framing: Framing,
        omits_body: bool,
    ) -> Next {
        self.endpoint.report(response);
        // The body is not read, so the connection cannot be reused: the next request lies behind it.
        let has_body = framing.body != BodyLength::Exactly(0);
        let mut writer = self.writer(connection, Some(framing).filter(|_| !has_body));
        let body = if omits_body { &[] } else { &*response.body };
        writer.send_announcing(&response.head, response.body.len(), body);
        next(writer.is_reusable(), has_body || framing.keep_alive)
    }

    fn writer(&self, connection: &Connection, framing: Option<Framing>) -> SocketWriter {
        SocketWriter::new(&connection.permit, framing, self.limits.io_timeout)
    }
}

fn next(is_reusable: bool, client_may_send: bool) -> Next {
    match (is_reusable, client_may_send) {
        (true, _) => Next::Continue,
        (false, true) => Next::Linger,
        (false, false) => Next::Close,
    }
}
