//! How an extension adds methods.

use crate::catalog::Watched;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::inbound::Inbound;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::Failure;
use crate::handler::FeedItem;
use crate::json::{Json, JsonWriter};
use crate::threads::Claim;

/// A function that gives `None` leaves the message to the next extension, and then to the core.
pub(crate) trait Methods: Send + Sync {
    /// The name to announce among the server's capabilities, under `extensions`.
    fn capability(&self, _request: &Request<'_>) -> Option<&'static str> {
        None
    }

    /// Sees each message before its revision is settled, and also a client's response, which has no method.
    /// Only the dispatcher's own hooks get this.
    fn receive(
        &self,
        _dispatcher: &Dispatcher,
        _inbound: &mut Inbound<'_>,
        _message: Json<'_>,
        _claim: &Claim,
    ) -> Result<Option<CallStatus>, Failure> {
        Ok(None)
    }

    /// Serves a request or a notification.
    fn serve(
        &self,
        _request: &Request<'_>,
        _out: &mut JsonWriter,
    ) -> Result<Option<CallStatus>, Failure> {
        Ok(None)
    }

    /// Those of the `uris` of a `subscriptions/listen` request that are granted.
    fn watch(&self, _: &Request<'_>, _uris: Json<'_>) -> Result<Option<Vec<Watched>>, Failure> {
        Ok(None)
    }

    /// Its part of a `subscriptions/listen` request.
    fn listen(&self, _request: &Request<'_>) -> Result<Option<Box<dyn Topic>>, Failure> {
        Ok(None)
    }
}

/// What a subscription hears from an extension.
pub(crate) trait Topic: Send {
    /// Writes its members of the filter that was granted.
    fn acknowledge(&self, granted: &mut JsonWriter);

    /// As [`Feed::next`](crate::handler::Feed::next) does.
    fn next(&self) -> Option<FeedItem>;
}

impl Request<'_> {
    /// Those that the builder has installed, and then those that entries have brought along.
    pub(crate) fn methods(&self) -> impl Iterator<Item = &'static dyn Methods> {
        self.dispatcher.hooks.all().chain(self.catalog.history.hooks.all())
    }
}
