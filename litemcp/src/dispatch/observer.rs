//! The one way to learn what becomes of messages: for hooks, logs, traces and metrics.

use std::sync::Arc;
use std::time::Duration;

use super::inbound::Inbound;
use super::status::CallStatus;
use crate::catalog::Catalog;
use crate::error::ToolError;
use crate::handler::{Feed, Sender};
use crate::json::Json;

pub(crate) type AfterReply = Box<dyn FnOnce()>;

pub(crate) trait Observer: Send + Sync {
    /// The envelope has been read.
    fn began(&self, _catalog: &Catalog, _inbound: &mut Inbound<'_>, _meta: Option<Json<'_>>) {}

    /// The message has led to an entry of the catalog.
    fn found(&self, _inbound: &Inbound<'_>) {}

    /// The reply is about to be sent, so this must be quick.
    fn ended(&self, ended: &Ended<'_>) -> Option<AfterReply>;

    fn fault(&self, _fault: &Fault<'_>) {}
}

/// An observer that also sees the bytes of each message.
pub(crate) trait Tap: Observer {
    /// Gives the sender to answer, whose sink shows it all that is sent.
    fn received(&self, message: &[u8], sender: &Sender) -> Sender;

    /// For a message that passes no sink.
    fn sent(&self, message: &[u8]);

    /// The same for a feed.
    fn follow(&self, feed: Box<dyn Feed>) -> Box<dyn Feed>;
}

pub(crate) struct Ended<'e> {
    pub(crate) inbound: &'e Inbound<'e>,
    pub(crate) status: CallStatus,
    pub(crate) error: Option<&'e ToolError>,
    /// That of its JSON-RPC error, if its reply is one.
    pub(crate) code: Option<i32>,
    /// Whether this thread has time for slow work after the reply, since no other message waits for it.
    pub(crate) has_time: bool,
}

/// A failure that ends no message.
pub(crate) struct Fault<'f> {
    /// What has failed, in words.
    pub(crate) subject: &'f str,
    pub(crate) error: &'f ToolError,
    /// Absent for one that is only worth a line in a log.
    pub(crate) status: Option<CallStatus>,
    pub(crate) duration: Duration,
}

impl<'f> Fault<'f> {
    pub(crate) fn new(subject: &'f str, error: &'f ToolError) -> Self {
        Self { subject, error, status: None, duration: Duration::ZERO }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Observers(pub(crate) Vec<Arc<dyn Observer>>);

impl Observers {
    pub(crate) fn began(
        &self,
        catalog: &Catalog,
        inbound: &mut Inbound<'_>,
        meta: Option<Json<'_>>,
    ) {
        self.0.iter().for_each(|observer| observer.began(catalog, inbound, meta));
    }

    pub(crate) fn found(&self, inbound: &Inbound<'_>) {
        self.0.iter().for_each(|observer| observer.found(inbound));
    }

    /// Tells the observers around `reply`.
    pub(crate) fn ended(&self, ended: &Ended<'_>, reply: &dyn Fn()) {
        let mut later = Vec::new();
        self.0.iter().for_each(|observer| later.extend(observer.ended(ended)));
        reply();
        for work in later {
            work();
        }
    }

    pub(crate) fn fault(&self, fault: &Fault<'_>) {
        self.0.iter().for_each(|observer| observer.fault(fault));
    }
}
