//! Installs the extensions.

use crate::dispatch::Dispatcher;
use crate::extensions::{self, telemetry};
use crate::http;

/// A closure, so that a server without a store links none of it.
type InstallStore = Box<dyn FnOnce(&mut Dispatcher, &mut http::Settings) + Send + Sync>;

/// What the builder has collected for them.
#[derive(Default)]
pub(super) struct Extensions {
    pub(super) telemetry: telemetry::Settings,
    pub(super) store: Option<InstallStore>,
    #[cfg(feature = "tokio")]
    pub(super) hook_limit: extensions::futures::HookLimit,
    #[cfg(feature = "elicitation")]
    pub(super) elicitation: extensions::elicitation::Settings,
    #[cfg(feature = "elicitation")]
    pub(super) sessions: extensions::sessions::Sessions,
    #[cfg(feature = "tasks")]
    pub(super) durable: extensions::durable::Settings,
}

impl Extensions {
    /// Their layers lie around a call in this order, the outermost first.
    pub(super) fn install(self, dispatcher: &mut Dispatcher, http: &mut http::Settings) {
        telemetry::install(dispatcher, self.telemetry);
        #[cfg(feature = "tokio")]
        self.hook_limit
            .install(dispatcher, dispatcher.catalog.time_limit().unwrap_or(http.limits.io_timeout));
        if let Some(install) = self.store {
            install(dispatcher, http);
        }
        #[cfg(feature = "elicitation")]
        {
            extensions::elicitation::install(dispatcher, self.elicitation);
            self.sessions.install(dispatcher, http);
            #[cfg(feature = "tasks")]
            dispatcher.extensions.insert(self.durable);
            extensions::elicitation::install_innermost(dispatcher);
        }
    }
}
