//! What the core knows of the session that a message belongs to.

use std::any::Any;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::Value;

use super::{ENDED, OpenSession, preferences, roots};
use crate::extensions::store::Watch;
use crate::handler::{Handshake, Sender, Stop};
use crate::json::{Json, to_text};
use crate::jsonrpc::Id;
use crate::protocol::{LogLevel, Revision};

pub(super) struct InSession {
    session: OpenSession,
    default_log_level: LogLevel,
    /// It is read from the store only if the handler logs.
    log_level: OnceLock<LogLevel>,
    stop: Arc<OnceLock<Stop>>,
    _watch: Option<Watch>,
}

impl InSession {
    /// For as long as this lives, the session can cancel the request `id`, on whichever replica it says so.
    pub(super) fn new(session: OpenSession, id: Option<&Id>, default_log_level: LogLevel) -> Self {
        let stop = Arc::new(OnceLock::new());
        let watch = id.map(cancellation).map(|own| {
            let stop = Arc::clone(&stop);
            session.storage.watch(&session.topic(), move |text| match text {
                Some(ENDED) => drop(stop.set(Stop::ClientLeft)),
                Some(text) if text == own => drop(stop.set(Stop::Cancelled)),
                _ => {}
            })
        });
        Self { session, default_log_level, log_level: OnceLock::new(), stop, _watch: watch }
    }
}

/// The signal that cancels a request.
pub(super) fn cancellation(id: &Id) -> String {
    format!("cancel {}", to_text(id))
}

pub(super) fn session_of(sender: &Sender) -> Option<&OpenSession> {
    let handshake: &dyn Any = &**sender.handshake.as_ref()?;
    Some(&handshake.downcast_ref::<InSession>()?.session)
}

impl Handshake for InSession {
    fn revision(&self) -> Revision {
        self.session.revision
    }

    fn capabilities(&self) -> Json<'_> {
        self.session.capabilities.root()
    }

    fn log_level(&self) -> LogLevel {
        *self
            .log_level
            .get_or_init(|| preferences::log_level(&self.session).unwrap_or(self.default_log_level))
    }

    fn roots(&self, sender: &Sender, deadline: Option<Instant>) -> Result<Value, String> {
        roots::get(&self.session, sender, deadline)
    }

    fn stop(&self) -> Option<Stop> {
        self.stop.get().copied()
    }
}
