//! Serves the sessions of older clients. No replica keeps one: it is opened from its id for each
//! message, and what one message means for another travels through the store.

mod questions;
mod stream;
mod wishes;

use std::sync::{Arc, OnceLock};

pub(super) use questions::{ask, take_answer};
pub(crate) use stream::open_stream;
pub(super) use wishes::{log_level, take_wish};

use super::dispatcher::Dispatcher;
use super::record::Record;
use super::request::Request;
use crate::access::Caller;
use crate::elicitation::Session;
use crate::error::ToolError;
use crate::handler::Stop;
use crate::json::{Json, to_text};
use crate::jsonrpc::Id;
use crate::protocol::Revision;
use crate::store::Watch;

/// The signals of a session, beside `cancel ID`, `answer`, and `stream NAME` for one that has opened.
const ENDED: &str = "ended";
const SUBSCRIPTIONS_CHANGED: &str = "subscriptions";

/// `None` for an id that was not made for this server and caller.
pub(crate) fn open(
    dispatcher: &Dispatcher,
    id: &str,
    caller: Option<&Caller>,
) -> Option<Arc<Session>> {
    Session::open(&dispatcher.settings.seal, (&dispatcher.settings.name, caller), id).map(Arc::new)
}

/// The session that a message names, if its transport has sessions.
pub(super) fn named_by(dispatcher: &Dispatcher, record: &Record<'_>) -> Option<Arc<Session>> {
    open(dispatcher, &record.sender.sessions()?.id()?, record.caller())
}

/// Hands the client of `initialize` a session, and says whether its transport has them.
pub(super) fn start(request: &Request<'_>, revision: Revision) -> Result<bool, ToolError> {
    let (settings, record) = (&request.dispatcher.settings, request.record);
    let Some(carrier) = record.sender.sessions() else { return Ok(false) };
    let owner = (&*settings.name, record.caller());
    carrier.start(Session::issue(&settings.seal, owner, revision, request.param("capabilities"))?);
    Ok(true)
}

/// Ends its streams and requests on every replica, and forgets what it has asked for.
pub(crate) fn end(dispatcher: &Dispatcher, session: &Session) -> Result<(), ToolError> {
    signal(dispatcher, session, ENDED);
    wishes::forget(dispatcher, session)
}

/// Makes a message one of its session, and acts on it if it is a cancellation. For as long as the watch
/// lives, the session can cancel this request, on whichever replica it says so.
pub(super) fn enter(
    dispatcher: &Dispatcher,
    session: Option<Arc<Session>>,
    record: &mut Record<'_>,
    params: Option<Json<'_>>,
) -> Option<Watch> {
    record.session = session.filter(|_| record.negotiated.is_older());
    let session = record.session.as_ref()?;
    let Some(id) = &record.id else {
        let named =
            params.filter(|_| record.method == "notifications/cancelled")?.get("requestId")?;
        signal(dispatcher, session, &cancellation(&Id::read(named)?));
        return None;
    };
    let (topic, own) = (topic(dispatcher, session), cancellation(id));
    let stopped = Arc::new(OnceLock::new());
    record.sender.to_mut().stopped = Some(Arc::clone(&stopped));
    Some(dispatcher.storage.watch(&topic, move |text| match text {
        Some(ENDED) => drop(stopped.set(Stop::SessionEnded)),
        Some(text) if text == own => drop(stopped.set(Stop::Cancelled)),
        _ => {}
    }))
}

fn cancellation(id: &Id) -> String {
    format!("cancel {}", to_text(id))
}

/// It is also the key of the session's record.
fn topic(dispatcher: &Dispatcher, session: &Session) -> String {
    dispatcher.storage.key("session", &session.name)
}

fn signal(dispatcher: &Dispatcher, session: &Session, text: &str) {
    dispatcher.storage.signal(&topic(dispatcher, session), text);
}
