//! The stream on which a session hears what has changed.

use std::sync::{Arc, Mutex};

use super::{ENDED, SUBSCRIPTIONS_CHANGED, signal, topic, wishes};
use crate::access::Caller;
use crate::catalog::{Control, Heard, Interest, Subscription, Watched};
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::methods::announcement;
use crate::elicitation::{Session, random_name};
use crate::error::ToolError;
use crate::handler::{Feed, FeedItem, Kind, Sender};
use crate::store::Watch;
use crate::threads::lock;

struct Stream {
    subscription: Subscription,
    caller: Option<Caller>,
    _watch: Watch,
}

/// It ends the session's earlier stream, since no message may be sent on two.
pub(crate) fn open_stream(
    dispatcher: &Arc<Dispatcher>,
    session: &Arc<Session>,
    sender: &Sender,
) -> Result<Box<dyn Feed>, ToolError> {
    let caller = sender.caller.clone();
    let own = format!("stream {}", random_name()?);
    signal(dispatcher, session, &own);
    let (history, limit) =
        (dispatcher.catalog.snapshot().history, dispatcher.settings.max_subscriptions);
    let lists = Kind::ALL.into_iter().filter(|&kind| history.offers(kind)).collect();
    let listeners = dispatcher.catalog.listeners();
    let subscription = listeners.subscribe(
        Interest::new(lists, None),
        caller.clone(),
        limit.unwrap_or(usize::MAX),
    )?;

    let control = Arc::new(Mutex::new(subscription.control()));
    let watch = dispatcher.storage.watch(&topic(dispatcher, session), {
        let (dispatcher, session, control) =
            (Arc::clone(dispatcher), Arc::clone(session), Arc::clone(&control));
        move |text| match text {
            None | Some(SUBSCRIPTIONS_CHANGED) => follow_wishes(&dispatcher, &session, &control),
            Some(text) if text == ENDED || (text.starts_with("stream ") && text != own) => {
                lock(&control).end();
            }
            Some(_) => {}
        }
    });
    // If the store is down, the subscriptions are read when it is back.
    if !dispatcher.storage.is_down() && wishes::renew(dispatcher, session, sender).is_ok() {
        follow_wishes(dispatcher, session, &control);
    }
    Ok(Box::new(Stream { subscription, caller, _watch: watch }))
}

fn follow_wishes(dispatcher: &Dispatcher, session: &Session, control: &Mutex<Control>) {
    // Held while reading, so that an earlier read cannot undo a later one.
    let control = lock(control);
    if let Ok(wishes) = wishes::read(dispatcher, session) {
        control.set_uris(
            wishes.uris.iter().map(|(uri, &is_vetted)| Watched::new(uri, is_vetted)).collect(),
        );
    }
}

impl Feed for Stream {
    fn next(&mut self) -> Option<FeedItem> {
        let has_expired = self.caller.as_ref().is_some_and(Caller::has_expired);
        match if has_expired { Heard::End } else { self.subscription.poll() } {
            Heard::Change(change) => Some(FeedItem::Notification(announcement(&change, None))),
            Heard::Nothing => None,
            Heard::End => Some(FeedItem::End(None)),
        }
    }
}
