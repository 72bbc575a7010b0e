//! What a session has asked for: a log level, and the news of resources.
//!
//! A session has a record only once it has asked for something.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{OpenSession, SUBSCRIPTIONS_CHANGED};
use crate::dispatch::{Dispatcher, MAX_NAME_BYTES, Request, access};
use crate::error::{Failure, ToolError};
use crate::extensions::store::{decode, encode};
use crate::handler::Sender;
use crate::jsonrpc::{RpcError, string_at};
use crate::kinds::resource::vet_subscription;
use crate::protocol::LogLevel;

/// From its last change, or the opening of a stream.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);
const MAX_URIS: usize = 1024;
const MAX_BYTES: usize = 256 << 10;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Preferences {
    log_level: Option<LogLevel>,
    /// Each with whether a guard or a read has allowed it.
    pub(crate) uris: BTreeMap<String, bool>,
}

pub(crate) fn read(session: &OpenSession) -> Result<Preferences, ToolError> {
    let found = session.storage.read(&session.topic())?;
    found.map_or_else(|| Ok(Preferences::default()), |(bytes, _)| decode(&bytes))
}

/// It also gives the record its whole lifetime again.
fn change(session: &OpenSession, edit: impl Fn(&mut Preferences)) -> Result<(), ToolError> {
    let (storage, key) = (&session.storage, session.topic());
    loop {
        let old = storage.read(&key)?.map(|(bytes, _)| bytes);
        let mut preferences = old.as_deref().map_or_else(|| Ok(Preferences::default()), decode)?;
        edit(&mut preferences);
        let new = encode(&preferences)
            .filter(|new| new.len() <= MAX_BYTES && preferences.uris.len() <= MAX_URIS);
        let new = new.ok_or_else(|| {
            ToolError::invalid_input(format!(
                "a session can subscribe to {MAX_URIS} URIs, of {MAX_BYTES} bytes together"
            ))
        })?;
        let new = Some(&*new).filter(|_| preferences != Preferences::default());
        if storage.swap_for(session.owner.as_deref(), &key, old.as_deref(), new, LIFETIME)? {
            return Ok(());
        }
    }
}

/// For a stream that opens. A record can have URIs that no guard and no read has allowed, and a caller
/// hears of none of those, so they are vetted now.
pub(crate) fn renew(
    dispatcher: &Arc<Dispatcher>,
    session: &OpenSession,
    sender: &Sender,
) -> Result<(), ToolError> {
    let mut allowed = read(session)?.uris;
    Request::for_stream(dispatcher, (sender, "resources/subscribe"), |request| {
        allowed.retain(|uri, is_vetted| {
            !*is_vetted && matches!(vet_subscription(request, uri), Ok(true))
        });
    });
    change(session, |preferences| {
        for (uri, is_vetted) in &mut preferences.uris {
            *is_vetted |= allowed.contains_key(uri);
        }
    })
}

pub(crate) fn forget(session: &OpenSession) -> Result<(), ToolError> {
    change(session, |preferences| *preferences = Preferences::default())
}

/// A plain call must go on while the store is down.
pub(crate) fn log_level(session: &OpenSession) -> Option<LogLevel> {
    (!session.storage.is_down()).then(|| read(session).ok()?.log_level)?
}

/// `logging/setLevel`, `resources/subscribe` or `resources/unsubscribe`.
pub(crate) fn change_preference(
    request: &Request<'_>,
    session: &OpenSession,
) -> Result<(), Failure> {
    access::charge(request)?;
    if request.inbound.method == "logging/setLevel" {
        return set_log_level(request, session);
    }
    let uri = Some(string_at(request.params, "uri")?).filter(|uri| uri.len() <= MAX_NAME_BYTES);
    let uri = uri.ok_or_else(|| {
        RpcError::invalid_params(format!("`uri` can have {MAX_NAME_BYTES} bytes at most"))
    })?;
    let subscribes = request.inbound.method == "resources/subscribe";
    let is_vetted = subscribes.then(|| vet_subscription(request, uri)).transpose()?;
    change(session, |preferences| {
        preferences.uris.remove(uri);
        preferences.uris.extend(is_vetted.map(|is_vetted| (uri.to_owned(), is_vetted)));
    })?;
    session.signal(SUBSCRIPTIONS_CHANGED);
    Ok(())
}

fn set_log_level(request: &Request<'_>, session: &OpenSession) -> Result<(), Failure> {
    let level = request.param("level").and_then(|level| LogLevel::deserialize(level).ok());
    let level = level
        .ok_or_else(|| RpcError::invalid_params("`level` must be a level such as \"info\""))?;
    let unusual =
        Some(level).filter(|&level| level != request.dispatcher.settings.legacy_log_level);
    Ok(change(session, |preferences| preferences.log_level = unusual)?)
}
