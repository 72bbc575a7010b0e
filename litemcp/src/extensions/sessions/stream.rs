//! The stream on which a session hears what has changed.

use std::sync::{Arc, Mutex};

use super::{ENDED, OpenSession, SUBSCRIPTIONS_CHANGED, preferences};
use crate::access::Caller;
use crate::catalog::{Control, Heard, Interest, Subscription};
use crate::dispatch::Dispatcher;
use crate::dispatch::methods::listen::announcement;
use crate::error::ToolError;
use crate::extensions::elicitation::random_name;
use crate::extensions::store::Watch;
use crate::handler::{Feed, FeedItem, Kind, Sender};
use crate::kinds::resource::watched;
use crate::threads::lock;

struct Stream {
    subscription: Subscription,
    caller: Option<Caller>,
    _watch: Watch,
}

/// It ends the session's earlier stream, since no message may be sent on two.
pub(crate) fn open_stream(
    dispatcher: &Arc<Dispatcher>,
    session: OpenSession,
    sender: &Sender,
) -> Result<Box<dyn Feed>, ToolError> {
    let (session, caller) = (Arc::new(session), sender.caller.clone());
    let own = format!("stream {}", random_name()?);
    session.signal(&own);
    let (history, limit) =
        (dispatcher.catalog.snapshot().history.clone(), dispatcher.settings.max_subscriptions);
    let lists = Kind::LISTED.into_iter().filter(|&kind| history.offers(kind)).collect();
    let listeners = dispatcher.catalog.listeners();
    let subscription = listeners.subscribe(
        Interest::new(lists, None),
        caller.clone(),
        limit.unwrap_or(usize::MAX),
    )?;

    let control = Arc::new(Mutex::new(subscription.control()));
    let watch = session.storage.watch(&session.topic(), {
        let (session, control) = (Arc::clone(&session), Arc::clone(&control));
        move |text| match text {
            None | Some(SUBSCRIPTIONS_CHANGED) => follow_preferences(&session, &control),
            Some(text) if text == ENDED || (text.starts_with("stream ") && text != own) => {
                lock(&control).end();
            }
            Some(_) => {}
        }
    });
    // If the store is down, the subscriptions are read when it is back.
    if !session.storage.is_down() && preferences::renew(dispatcher, &session, sender).is_ok() {
        follow_preferences(&session, &control);
    }
    let feed = Box::new(Stream { subscription, caller, _watch: watch });
    Ok(dispatcher.settings.taps.iter().fold(feed, |feed, tap| tap.follow(feed)))
}

fn follow_preferences(session: &OpenSession, control: &Mutex<Control>) {
    // Held while reading, so that an earlier read cannot undo a later one.
    let control = lock(control);
    if let Ok(preferences) = preferences::read(session) {
        control.set_uris(
            preferences.uris.iter().map(|(uri, &is_vetted)| watched(uri, is_vetted)).collect(),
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
