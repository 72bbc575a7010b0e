//! The one dispatcher: a JSON-RPC message in, its reply out. It knows nothing of sockets.
//!
//! A message goes `envelope`, `negotiation`, one of the `methods`, `reply`. The methods that run a
//! handler hand it to `call`.

mod access;
mod call;
mod dispatcher;
mod envelope;
mod event;
mod fault_log;
mod headers;
mod memory;
mod methods;
#[cfg(feature = "metrics")]
mod metrics;
mod negotiation;
mod observers;
mod record;
mod reply;
mod request;
#[cfg(feature = "elicitation")]
pub(crate) mod session;
mod settings;
#[cfg(feature = "tracing")]
mod trace;

use std::sync::Arc;

pub use call::{Call, Next};
pub(crate) use dispatcher::Dispatcher;
pub use event::{CallEvent, CallStatus};
pub(crate) use settings::Settings;

use self::record::Record;
use self::request::Request;
use crate::error::Failure;
use crate::handler::Sender;
use crate::json::{Document, Json, JsonWriter};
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
    let mut record = Record::new(sender);
    let document = match memory::reserve(claim, Document::bytes_to_parse(message)) {
        Ok(()) => envelope::parse(message, dispatcher.settings.max_json_depth, &mut record)
            .map_err(Failure::from),
        Err(failure) => Err(envelope::unread(message, failure, &mut record)),
    };
    match document {
        Ok(document) => {
            let mut record = record;
            let result = serve(dispatcher, document.root(), &mut record, claim, out);
            reply::send(dispatcher, &record, result, out);
        }
        Err(failure) => reply::send(dispatcher, &record, Err(failure), out),
    }
}

/// On success `out` holds the reply, unless the message was no request.
fn serve<'m>(
    dispatcher: &Arc<Dispatcher>,
    message: Json<'m>,
    record: &mut Record<'m>,
    claim: &Claim,
    out: &mut JsonWriter,
) -> Result<CallStatus, Failure> {
    let envelope = envelope::read(message, record)?;
    #[cfg(feature = "elicitation")]
    let session = session::named_by(dispatcher, record).filter(|_| record.method != "initialize");
    let Some(envelope::Params { params, meta }) = envelope else {
        #[cfg(feature = "elicitation")]
        if record.sender.sessions().is_some() {
            return session::take_answer(dispatcher, session.as_deref(), message, claim)
                .map(|()| CallStatus::Ok);
        }
        // Without sessions nothing has been asked, so a client's response means nothing.
        return Ok(CallStatus::Ignored);
    };
    #[cfg(feature = "tracing")]
    let _entered = trace::open(record, meta).entered();

    #[cfg(feature = "elicitation")]
    let agreed = session.as_ref().map(|session| session.revision);
    #[cfg(not(feature = "elicitation"))]
    let agreed = None;
    record.negotiated =
        negotiation::negotiate(record.sender.head.as_deref(), meta, &record.method, agreed)?;
    headers::check_standard(record)?;
    #[cfg(feature = "elicitation")]
    let _watch = session::enter(dispatcher, session, record, params);
    if record.id.is_none() {
        return Ok(methods::notice(record));
    }
    record.negotiated.check_meta(meta)?;
    let catalog = dispatcher.catalog.snapshot();
    methods::route(Request { dispatcher, catalog, record, claim, params, meta }, out)
}
