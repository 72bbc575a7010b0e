//! The messages that start a session, belong to one, or change it.

use std::sync::Arc;

use super::handshake::{InSession, cancellation, session_of};
use super::http::HEADER;
use super::{OpenSession, Sessions, pipe, preferences, questions, roots};
use crate::dispatch::methods::{discover, empty_result};
use crate::dispatch::{CallStatus, Dispatcher, Inbound, Methods, Request};
use crate::error::Failure;
use crate::handler::Sender;
use crate::json::{Json, JsonWriter};
use crate::jsonrpc::Id;
use crate::threads::Claim;
use crate::transport::Pipe;

pub(super) struct SessionMethods;

impl Methods for SessionMethods {
    fn receive(
        &self,
        dispatcher: &Dispatcher,
        inbound: &mut Inbound<'_>,
        message: Json<'_>,
        claim: &Claim,
    ) -> Result<Option<CallStatus>, Failure> {
        let sender = &inbound.sender;
        if !has_sessions(dispatcher, sender) || inbound.method == "initialize" {
            return Ok(None);
        }
        let in_header = || Some(sender.head.as_ref()?.header(HEADER)?.to_owned());
        let id = Pipe::of(sender).map_or_else(in_header, pipe::id_of);
        let session = id.and_then(|id| OpenSession::open(dispatcher, &id, inbound.caller()));
        if message.get("method").is_none() {
            return match questions::take_answer(session.as_ref(), message, claim) {
                Ok(()) => Ok(Some(CallStatus::Ok)),
                // JSON-RPC has no reply to a response. Only HTTP can refuse one, by its status.
                Err(_) if sender.is_session() => Ok(Some(CallStatus::Ignored)),
                Err(refusal) => Err(refusal),
            };
        }
        if let Some(session) = session {
            let own =
                InSession::new(session, inbound.id.as_ref(), dispatcher.settings.legacy_log_level);
            inbound.sender.to_mut().handshake = Some(Arc::new(own));
        }
        Ok(None)
    }

    fn serve(
        &self,
        request: &Request<'_>,
        out: &mut JsonWriter,
    ) -> Result<Option<CallStatus>, Failure> {
        let Inbound { id, method, sender, negotiated, .. } = request.inbound;
        match (&**method, id, session_of(sender)) {
            ("initialize", Some(_), _)
                if negotiated.is_older() && has_sessions(request.dispatcher, sender) =>
            {
                let id = OpenSession::issue(request)?;
                match (Pipe::of(sender), &sender.sink) {
                    (Some(own), _) => pipe::start(own, id),
                    (None, Some(sink)) => sink.set_header(HEADER, id),
                    (None, None) => {}
                }
                Ok(Some(discover::initialize(request, true, out)))
            }
            (
                "logging/setLevel" | "resources/subscribe" | "resources/unsubscribe",
                Some(_),
                Some(session),
            ) => {
                preferences::change_preference(request, session)?;
                Ok(Some(empty_result(request.inbound, out)))
            }
            ("notifications/roots/list_changed", None, Some(session)) => {
                roots::forget(session);
                Ok(Some(CallStatus::Ok))
            }
            ("notifications/cancelled", None, Some(session)) => {
                request
                    .param("requestId")
                    .and_then(Id::read)
                    .inspect(|id| session.signal(&cancellation(id)));
                Ok(Some(CallStatus::Ok))
            }
            _ => Ok(None),
        }
    }
}

pub(super) fn has_sessions(dispatcher: &Dispatcher, sender: &Sender) -> bool {
    if sender.head.is_some() {
        Sessions::of(dispatcher).is_on_http
    } else {
        Pipe::of(sender).is_some()
    }
}
