//! What a session has asked for: a log level, and the news of resources.
//!
//! A session has a record only once it has asked for something.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{SUBSCRIPTIONS_CHANGED, signal, topic};
use crate::dispatch::access;
use crate::dispatch::call::vet_subscription;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::envelope::MAX_NAME_BYTES;
use crate::dispatch::request::Request;
use crate::elicitation::Session;
use crate::error::{Failure, ToolError};
use crate::handler::Sender;
use crate::jsonrpc::{RpcError, string_at};
use crate::protocol::LogLevel;
use crate::store::{decode, encode};

/// From its last change, or the opening of a stream.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);
const MAX_URIS: usize = 1024;
const MAX_BYTES: usize = 256 << 10;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wishes {
    log_level: Option<LogLevel>,
    /// Each with whether a guard or a read has allowed it.
    pub(super) uris: BTreeMap<String, bool>,
}

pub(super) fn read(dispatcher: &Dispatcher, session: &Session) -> Result<Wishes, ToolError> {
    let found = dispatcher.storage.read(&topic(dispatcher, session))?;
    found.map_or_else(|| Ok(Wishes::default()), |(bytes, _)| decode(&bytes))
}

/// It also gives the record its whole lifetime again.
fn change(
    dispatcher: &Dispatcher,
    session: &Session,
    edit: impl Fn(&mut Wishes),
) -> Result<(), ToolError> {
    let (storage, key) = (&dispatcher.storage, topic(dispatcher, session));
    loop {
        let old = storage.read(&key)?.map(|(bytes, _)| bytes);
        let mut wishes = old.as_deref().map_or_else(|| Ok(Wishes::default()), decode)?;
        edit(&mut wishes);
        let new =
            encode(&wishes).filter(|new| new.len() <= MAX_BYTES && wishes.uris.len() <= MAX_URIS);
        let new = new.ok_or_else(|| {
            ToolError::invalid_input(format!(
                "a session can subscribe to {MAX_URIS} URIs, of {MAX_BYTES} bytes together"
            ))
        })?;
        let new = Some(&*new).filter(|_| wishes != Wishes::default());
        if storage.swap_for(session.owner.as_deref(), &key, old.as_deref(), new, LIFETIME)? {
            return Ok(());
        }
    }
}

/// For a stream that opens. A record can have URIs that no guard and no read has allowed, and a caller
/// hears of none of those, so they are vetted now.
pub(super) fn renew(
    dispatcher: &Arc<Dispatcher>,
    session: &Session,
    sender: &Sender,
) -> Result<(), ToolError> {
    let mut allowed = read(dispatcher, session)?.uris;
    Request::for_stream(dispatcher, (sender, "resources/subscribe"), |request| {
        allowed.retain(|uri, is_vetted| {
            !*is_vetted && matches!(vet_subscription(request, uri), Ok(true))
        });
    });
    change(dispatcher, session, |wishes| {
        for (uri, is_vetted) in &mut wishes.uris {
            *is_vetted |= allowed.contains_key(uri);
        }
    })
}

pub(super) fn forget(dispatcher: &Dispatcher, session: &Session) -> Result<(), ToolError> {
    change(dispatcher, session, |wishes| *wishes = Wishes::default())
}

/// A plain call must go on while the store is down.
pub(in crate::dispatch) fn log_level(dispatcher: &Dispatcher, session: &Session) -> LogLevel {
    let wished = (!dispatcher.storage.is_down()).then(|| read(dispatcher, session).ok()?.log_level);
    wished.flatten().unwrap_or(dispatcher.settings.legacy_log_level)
}

/// `logging/setLevel`, `resources/subscribe` or `resources/unsubscribe`.
pub(in crate::dispatch) fn take_wish(request: &Request<'_>) -> Result<(), Failure> {
    let Some(session) = &request.record.session else { return Ok(()) };
    access::charge(request)?;
    if request.record.method == "logging/setLevel" {
        return set_log_level(request, session);
    }
    let uri = Some(string_at(request.params, "uri")?).filter(|uri| uri.len() <= MAX_NAME_BYTES);
    let uri = uri.ok_or_else(|| {
        RpcError::invalid_params(format!("`uri` can have {MAX_NAME_BYTES} bytes at most"))
    })?;
    let subscribes = request.record.method == "resources/subscribe";
    let is_vetted = subscribes.then(|| vet_subscription(request, uri)).transpose()?;
    change(request.dispatcher, session, |wishes| {
        wishes.uris.remove(uri);
        wishes.uris.extend(is_vetted.map(|is_vetted| (uri.to_owned(), is_vetted)));
    })?;
    signal(request.dispatcher, session, SUBSCRIPTIONS_CHANGED);
    Ok(())
}

fn set_log_level(request: &Request<'_>, session: &Session) -> Result<(), Failure> {
    let level = request.param("level").and_then(|level| LogLevel::deserialize(level).ok());
    let level = level
        .ok_or_else(|| RpcError::invalid_params("`level` must be a level such as \"info\""))?;
    let unusual =
        Some(level).filter(|&level| level != request.dispatcher.settings.legacy_log_level);
    Ok(change(request.dispatcher, session, |wishes| wishes.log_level = unusual)?)
}
