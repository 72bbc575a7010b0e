//! Serves the sessions of older clients. No replica keeps one: it is opened from its id for each
//! message, and what one message means for another travels through the store.

mod handshake;
mod http;
mod id;
mod methods;
mod older;
mod pipe;
mod preferences;
mod questions;
mod roots;
mod stream;

use std::sync::{Arc, Mutex};

use self::id::OpenSession;
use crate::access::Shares;
use crate::dispatch::Dispatcher;
use crate::error::ToolError;

/// The signals of a session, beside `cancel ID`, `answer`, and `stream NAME` for one that has opened.
const ENDED: &str = "ended";
const SUBSCRIPTIONS_CHANGED: &str = "subscriptions";

/// The builder's methods document the settings.
pub(crate) struct Sessions {
    pub(crate) is_on_http: bool,
    pub(crate) max_waiting_calls: usize,
    /// Calls that are waiting for an answer.
    waiting: Mutex<Shares>,
}

impl Default for Sessions {
    fn default() -> Self {
        Self { is_on_http: false, max_waiting_calls: 256, waiting: Mutex::default() }
    }
}

impl Sessions {
    pub(crate) fn install(self, dispatcher: &mut Dispatcher, http: &mut crate::http::Settings) {
        static METHODS: &dyn crate::dispatch::Methods = &methods::SessionMethods;
        if self.is_on_http {
            http.routes.push(Arc::new(http::SessionRoutes));
        }
        dispatcher.extensions.insert(self);
        dispatcher.hooks.add(&METHODS);
        dispatcher.add_layer(&questions::RunRounds);
    }

    fn of(dispatcher: &Dispatcher) -> &Self {
        dispatcher.extensions.get_or_insert_with(Self::default)
    }
}

impl OpenSession {
    /// Ends its streams and requests on every replica, and forgets what it has asked for.
    fn end(&self) -> Result<(), ToolError> {
        self.signal(ENDED);
        roots::forget(self);
        preferences::forget(self)
    }

    /// It is also the key of the session's record.
    fn topic(&self) -> String {
        self.storage.key("session", &self.name)
    }

    fn signal(&self, text: &str) {
        self.storage.signal(&self.topic(), text);
    }
}
