//! Asks an older client for its roots while the handler waits, and keeps the answer for the session.
//!
//! No person is asked, so the wait is short and needs no new round. The record is `litemcp:SERVER:roots:SESSION`.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::OpenSession;
use super::questions::{Message, Open};
use crate::error::ToolError;
use crate::extensions::elicitation::random_name;
use crate::extensions::store::{Waiter, decode, encode};
use crate::handler::Sender;
use crate::transport::Pipe;

const PATIENCE: Duration = Duration::from_secs(3);
/// How soon the wait ends for a client that has left.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const MAX_ANSWER_BYTES: usize = 64 << 10;
const ANSWER_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// A client that has failed to answer is left alone for this long.
const FAILURE_LIFETIME: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Record {
    /// The id of the request. An answer takes only its place, so one that a change has overtaken is not kept.
    Asked(String),
    Answered(Value),
    Failed(String),
}

pub(super) fn get(
    session: &OpenSession,
    sender: &Sender,
    deadline: Option<Instant>,
) -> Result<Value, String> {
    let (storage, key) = (&session.storage, key_of(session));
    // Best effort, like each use of the record: without it, the client is asked again.
    let old = storage.read(&key).ok().flatten().map(|(bytes, _)| bytes);
    match old.as_deref().map(decode) {
        Some(Ok(Record::Answered(response))) => return Ok(response),
        Some(Ok(Record::Failed(why))) => return Err(why),
        _ => {}
    }
    let id = random_name().map_err(|error| error.to_string())?;
    let (owner, asked) = (session.owner.as_deref(), encode(&Record::Asked(id.clone())));
    let _ = storage.swap_for(owner, &key, old.as_deref(), asked.as_deref(), 2 * PATIENCE);

    // The handler keeps half of its time.
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let limit = left.map_or(PATIENCE, |left| PATIENCE.min(left / 2));
    let (record, lifetime) = match ask(session, sender, id, limit)
        .map_err(|error| error.to_string())?
    {
        Some(Ok(response)) => (Record::Answered(response), ANSWER_LIFETIME),
        Some(Err(why)) => (Record::Failed(why), FAILURE_LIFETIME),
        // A call that had little time says nothing of the client.
        None if limit < PATIENCE => return Err(format!("it has not answered within {limit:.1?}")),
        None => (Record::Failed(format!("it has not answered within {limit:?}")), FAILURE_LIFETIME),
    };
    let _ = storage.swap_for(owner, &key, asked.as_deref(), encode(&record).as_deref(), lifetime);
    match record {
        Record::Answered(response) => Ok(response),
        Record::Asked(why) | Record::Failed(why) => Err(why),
    }
}

/// Gives the client's result or error, or nothing after `limit`.
fn ask(
    session: &OpenSession,
    sender: &Sender,
    id: String,
    limit: Duration,
) -> Result<Option<Result<Value, String>>, ToolError> {
    let stream = sender.stream().ok_or("this request takes no event stream")?;
    let text =
        json!({"jsonrpc": "2.0", "id": id, "method": "roots/list", "params": {}}).to_string();
    let (mut waiter, started) = (Waiter::new(&session.storage, &session.topic()), Instant::now());
    let mut open =
        Open::send(session, stream, Message { key: String::new(), id, text }, 2 * PATIENCE)?;
    loop {
        match open.answer_bytes()? {
            Some(size) if size > MAX_ANSWER_BYTES => {
                return Ok(Some(Err(format!("its answer has more than {MAX_ANSWER_BYTES} bytes"))));
            }
            Some(_) => return open.answer().map(Some),
            None if started.elapsed() >= limit => return Ok(None),
            None if sender.is_gone() || Pipe::of(sender).is_some_and(Pipe::has_input_ended) => {
                return Err("it has left".into());
            }
            None => waiter.wait(POLL_INTERVAL.min(limit.saturating_sub(started.elapsed()))),
        }
    }
}

pub(super) fn forget(session: &OpenSession) {
    const ATTEMPTS: usize = 4;
    let (storage, key, owner) = (&session.storage, key_of(session), session.owner.as_deref());
    for _ in 0..ATTEMPTS {
        let Ok(Some((old, _))) = storage.read(&key) else { return };
        if storage.swap_for(owner, &key, Some(&old), None, Duration::ZERO).unwrap_or(false) {
            return;
        }
    }
}

fn key_of(session: &OpenSession) -> String {
    session.storage.key("roots", &session.name)
}
