//! `subscriptions/listen`: a request that stays open, and streams what changes.

use std::borrow::Cow;
use std::sync::Arc;

use super::extension::Topic;
use crate::access::Caller;
use crate::catalog::{Change, Heard, Interest, Subscription};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::inbound::Inbound;
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::dispatch::{access, reply};
use crate::error::Failure;
use crate::handler::{Feed, FeedItem, Kind, Sender};
use crate::json::{Json, JsonWriter, Shape};
use crate::jsonrpc::{INVALID_REQUEST, Id, RpcError, notification, object_at, write_reply};
use crate::protocol::meta;

const MAX_REQUEST_BYTES: usize = 256 << 10;
pub(crate) const URIS: &str = "resourceSubscriptions";

#[cold]
pub(crate) fn listen(request: Request<'_>) -> Result<CallStatus, Failure> {
    let (dispatcher, inbound) = (request.dispatcher, request.inbound);
    let stream = inbound.sender.stream().ok_or_else(|| {
        RpcError::new(INVALID_REQUEST, "listening needs a stream; send `Accept: text/event-stream`")
    })?;
    if request.params.is_some_and(|params| params.source_len() > MAX_REQUEST_BYTES) {
        let reason = format!("a request to listen can have at most {MAX_REQUEST_BYTES} bytes");
        return Err(RpcError::invalid_params(reason).into());
    }
    access::charge(&request)?;
    let interest = read_interest(&request)?;
    let mut topics = Vec::new();
    for extension in request.methods() {
        topics.extend(extension.listen(&request)?);
    }
    // Neither the snapshot of the catalog nor the request's head must live as long as the stream.
    drop(request);
    let (caller, limit) = (inbound.caller().cloned(), dispatcher.settings.max_subscriptions);
    let subscription = dispatcher.catalog.listeners().subscribe(
        interest,
        caller.clone(),
        limit.unwrap_or(usize::MAX),
    )?;
    let inbound = Inbound {
        sender: Cow::Owned(Sender { caller, ..Sender::default() }),
        ..inbound.detached()
    };
    let dispatcher = Arc::clone(dispatcher);
    stream.follow(Box::new(Listening {
        dispatcher,
        inbound,
        subscription,
        topics,
        is_acknowledged: false,
    }));
    Err(Failure::AnsweredElsewhere)
}

struct Listening {
    dispatcher: Arc<Dispatcher>,
    inbound: Inbound<'static>,
    subscription: Subscription,
    topics: Vec<Box<dyn Topic>>,
    is_acknowledged: bool,
}

impl Listening {
    fn acknowledgement(&self) -> String {
        let (interest, id) = (self.subscription.interest(), self.inbound.id.as_ref());
        of_subscription("notifications/subscriptions/acknowledged", id, |params| {
            params.key("notifications").object(|granted| {
                for &kind in interest.lists() {
                    granted.escaped_key(&list_filter(kind)).value(&true);
                }
                granted.optional(URIS, interest.uris().as_ref());
                self.topics.iter().for_each(|topic| topic.acknowledge(granted));
            });
        })
    }
}

impl Feed for Listening {
    fn next(&mut self) -> Option<FeedItem> {
        let id = self.inbound.id.as_ref();
        if !std::mem::replace(&mut self.is_acknowledged, true) {
            return Some(FeedItem::Notification(self.acknowledgement()));
        }
        let is_over = self.inbound.caller().is_some_and(Caller::has_expired);
        let is_over = is_over
            || match self.topics.iter().find_map(|topic| topic.next()) {
                Some(news @ FeedItem::Notification(_)) => return Some(news),
                end => end.is_some(),
            };
        match if is_over { Heard::End } else { self.subscription.poll() } {
            Heard::Change(change) => Some(FeedItem::Notification(announcement(&change, id))),
            Heard::Nothing => None,
            Heard::End => Some(FeedItem::End(Some(result(&self.dispatcher, id)))),
        }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        reply::report_apart(&self.dispatcher, &self.inbound, CallStatus::Ok, None);
    }
}

fn result(dispatcher: &Dispatcher, id: Option<&Id>) -> String {
    let mut out = JsonWriter::default();
    write_reply(id, "result", &mut out, |result| {
        result.member("resultType", "complete").key("_meta").object(|extra| {
            extra
                .optional(meta::SUBSCRIPTION_ID, id)
                .key(meta::SERVER_INFO)
                .raw(&dispatcher.server_info);
        });
    });
    out.into_text()
}

/// What was asked for, and can and may be delivered.
fn read_interest(request: &Request<'_>) -> Result<Interest, Failure> {
    let filter = object_at(request.params, "notifications")?;
    let filter = filter
        .ok_or_else(|| RpcError::invalid_params("`notifications` is required, as an object"))?;
    let history = &request.catalog.history;
    let is_asked_for =
        |kind| matches!(filter.get(&list_filter(kind)).map(Json::shape), Some(Shape::Bool(true)));
    let lists = Kind::LISTED.into_iter().filter(|&kind| history.offers(kind) && is_asked_for(kind));
    let watch = |uris| request.methods().find_map(|kind| kind.watch(request, uris).transpose());
    let uris = filter.field(URIS).and_then(watch).transpose()?;
    Ok(Interest::new(lists.collect(), uris))
}

fn list_filter(kind: Kind) -> String {
    format!("{}ListChanged", kind.plural())
}

/// A stream that no request has opened has no `id`.
pub(crate) fn announcement(change: &Change, id: Option<&Id>) -> String {
    match change {
        Change::List(kind) => {
            of_subscription(&format!("notifications/{}/list_changed", kind.plural()), id, |_| {})
        }
        Change::Resource(uri) => of_subscription("notifications/resources/updated", id, |params| {
            params.member("uri", &**uri);
        }),
    }
}

pub(crate) fn of_subscription(
    method: &str,
    id: Option<&Id>,
    members: impl FnOnce(&mut JsonWriter),
) -> String {
    notification(method, |params| {
        members(params);
        if let Some(id) = id {
            params.key("_meta").object(|extra| {
                extra.member(meta::SUBSCRIPTION_ID, id);
            });
        }
    })
}
