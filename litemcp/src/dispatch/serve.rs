//! The way of one message.

use std::sync::Arc;

use super::dispatcher::Dispatcher;
use super::envelope::Unreadable;
use super::inbound::Inbound;
use super::request::Request;
use super::status::CallStatus;
use super::{envelope, headers, methods, negotiation, reply};
use crate::error::Failure;
use crate::handler::Sender;
use crate::json::{Json, JsonWriter};
use crate::jsonrpc::{PARSE_ERROR, RpcError};
use crate::threads::Claim;

/// Answers one message, through the sink of its sender. `claim` holds what the message itself takes,
/// if that is counted. `out` is only lent, as a buffer.
pub(crate) fn answer(
    dispatcher: &Arc<Dispatcher>,
    message: &[u8],
    sender: &Sender,
    claim: &Claim,
    out: &mut JsonWriter,
) {
    out.clear();
    let mut tapped = None;
    for tap in &dispatcher.settings.taps {
        tapped = Some(tap.received(message, tapped.as_ref().unwrap_or(sender)));
    }
    let sender = tapped.as_ref().unwrap_or(sender);
    let (mut inbound, settings) = (Inbound::new(sender), &dispatcher.settings);
    let max_bytes = if sender.is_session() { settings.max_body_bytes } else { usize::MAX };
    let mut substitute = JsonWriter::default();
    let parsed = match envelope::parse(message, (max_bytes, settings.max_json_depth), claim) {
        Err(Unreadable { failure, skimmed }) if sender.is_session() && skimmed.is_response() => {
            // An error takes the place of the client's response, and fails the call that waits for it.
            let error = match failure {
                Failure::Protocol(error) => error,
                _ => RpcError::new(PARSE_ERROR, "the server has no memory to read the response"),
            };
            error.write(skimmed.id(), &mut substitute);
            envelope::parse(substitute.as_bytes(), (usize::MAX, settings.max_json_depth), claim)
        }
        parsed => parsed,
    };
    match parsed {
        Ok(document) => {
            let mut inbound = inbound;
            let result = serve(dispatcher, document.root(), &mut inbound, claim, out);
            reply::send(dispatcher, &inbound, result, out);
        }
        Err(Unreadable { failure, skimmed }) => {
            // On a shared connection, a client would wait for ever for a refusal without its id.
            let needs_id = sender.is_session() || skimmed.is_well_formed_request();
            inbound.id = skimmed.id().filter(|_| needs_id).cloned();
            reply::send(dispatcher, &inbound, Err(failure), out);
        }
    }
}

/// On success `out` holds the reply, unless the message was no request.
fn serve<'m>(
    dispatcher: &Arc<Dispatcher>,
    message: Json<'m>,
    inbound: &mut Inbound<'m>,
    claim: &Claim,
    out: &mut JsonWriter,
) -> Result<CallStatus, Failure> {
    let envelope = envelope::read(message, inbound)?;
    for extension in dispatcher.hooks.all::<dyn methods::Methods>() {
        if let Some(status) = extension.receive(dispatcher, inbound, message, claim)? {
            return Ok(status);
        }
    }
    // The core asks nothing, so a client's response means nothing to it.
    let Some(envelope::Params { params, meta }) = envelope else { return Ok(CallStatus::Ignored) };
    if let Some(sink) = &inbound.sender.sink {
        sink.admit(inbound.id.as_ref(), &inbound.method, params)?;
    }
    dispatcher.observers.began(&dispatcher.catalog, inbound, meta);
    let _entered = inbound.enter_scope();

    inbound.negotiated = negotiation::negotiate(&inbound.sender, meta, &inbound.method)?;
    if inbound.sender.handshake.is_some() && !inbound.negotiated.is_older() {
        inbound.sender.to_mut().handshake = None;
    }
    headers::check_standard(inbound)?;
    if inbound.id.is_some() {
        inbound.negotiated.check_meta(meta)?;
    }
    let catalog = dispatcher.catalog.snapshot();
    methods::route(Request { dispatcher, catalog, inbound, claim, params, meta }, out)
}
