//! Sends an older client its questions as requests, and takes its answers from whichever replica.
//!
//! Each open question has a record, `litemcp:SERVER:question:SESSION:ID`. An answer is one swap of that,
//! so it counts once, and only for its own session.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::handshake::session_of;
use super::methods::has_sessions;
use super::older::as_request;
use super::{OpenSession, Sessions};
use crate::access::Shortage;
use crate::dispatch::call::admit::admit;
use crate::dispatch::call::{Invocation, Layer, Onward, Outcome, RetryAdvice};
use crate::dispatch::{Request, memory};
use crate::error::{ErrorCode, Failure, ToolError};
use crate::extensions::elicitation::{Capability, Carried, Round, Seal, not_asked, random_name};
use crate::extensions::store::{MAX_RECORD_BYTES, Storage, Waiter, decode, encode};
use crate::handler::ReplySink;
use crate::json::{InOrder, Json, to_text};
use crate::jsonrpc::{INVALID_REQUEST, RpcError, notification};
use crate::text::quoted;
use crate::threads::{Claim, deadline_after, lock};
use crate::transport::Pipe;

/// A comment also pushes on what the socket has not taken of a long question.
const LONGEST_SILENCE: Duration = Duration::from_secs(1);
/// How long an answer stays for a replica that does not come for it.
const ANSWER_LIFETIME: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum State {
    Open,
    Answered(Value),
    /// The client has answered with an error, which has this message.
    Failed(String),
}

pub(super) struct Message {
    /// The handler's key.
    pub(super) key: String,
    pub(super) id: String,
    pub(super) text: String,
}

/// A question that has been sent. Dropping it closes it, and withdraws it if it has no answer.
pub(super) struct Open<'o> {
    storage: &'o Storage,
    stream: &'o dyn ReplySink,
    key: String,
    id: String,
    record_key: String,
    /// The record as it was last seen.
    bytes: Vec<u8>,
    is_answered: bool,
}

/// Counts as one of `max_waiting_calls`.
struct Waiting<'w>(&'w Sessions, Option<&'w str>);

/// An older client does not call again with its answers, so the further rounds are run here.
pub(super) struct RunRounds;

impl Layer for RunRounds {
    fn call(&self, invocation: Invocation<'_>, onward: Onward<'_>) -> Result<Outcome, Failure> {
        /// A question that changes in each round is never answered.
        const MAX_ROUNDS: usize = 100;
        let (request, mut outcome) = (onward.request, onward.run(invocation)?);
        let Some(session) = session_of(&request.inbound.sender) else {
            let could_have_one = request.inbound.negotiated.is_older()
                && has_sessions(request.dispatcher, &request.inbound.sender);
            if could_have_one && outcome.interim::<Round>().is_some() {
                return Err(not_asked(
                    "this call has to ask a question, which needs a session; send `initialize`, \
                     and over HTTP the `Mcp-Session-Id` of its reply with each request",
                )
                .with_source("replicas can share sessions only if they have the same store or `request_state_secrets`")
                .into());
            }
            return Ok(outcome);
        };
        for _ in 0..MAX_ROUNDS {
            let Some(round) = outcome.interim::<Round>() else { return Ok(outcome) };
            // Nobody keeps the steps of a call that ends here, unless it has a record.
            let entry = onward.target.entry;
            let would_repeat = round.carried.steps() > 0
                && !entry.hints().is_idempotent()
                && entry.definition.options.extensions.get::<RetryAdvice>().is_none();
            let next = ask(request, session, std::mem::take(round))
                .and_then(|carried| Ok((carried, admit(request, onward.target)?)));
            let (carried, invocation) = next.map_err(|failure| match failure {
                Failure::Call(error) if would_repeat => error.retryable(false).into(),
                other => other,
            })?;
            let supported = Capability::answerable_by(request);
            invocation.supervision.context.begin_round(Round {
                supported,
                carried,
                ..Round::default()
            });
            outcome = onward.run(invocation)?;
        }
        Err(not_asked(&format!("the call is still asking after {MAX_ROUNDS} rounds")).into())
    }
}

/// Gives what the next round starts with, once the open questions of this one have their answers.
fn ask(request: &Request<'_>, session: &OpenSession, mut round: Round) -> Result<Carried, Failure> {
    let (dispatcher, inbound) = (&**request.dispatcher, request.inbound);
    if !round.lacking.is_empty() {
        let (needed, revision) = (Capability::declare(&round.lacking), session.revision.as_str());
        return Err(not_asked(&format!(
            "this client, on MCP {revision}, lacks the capabilities {needed}"
        ))
        .into());
    }
    let stream =
        inbound.sender.stream().ok_or_else(|| not_asked("this request takes no event stream"))?;
    let _waiting = Waiting::start(Sessions::of(dispatcher), session.owner.as_deref())?;
    let seal = Seal::of(dispatcher);
    let limit = seal.lifetime.min(seal.lifetime_in_all().saturating_sub(inbound.waited.get()));

    // All are put into shape before any is sent.
    let mut messages = Vec::new();
    for (key, question) in &round.pending {
        let id = random_name()?;
        let text = to_text(&InOrder(&as_request(question, &id, session.revision)?));
        messages.push(Message { key: key.clone(), id, text });
    }
    let (mut waiter, started) = (Waiter::new(&session.storage, &session.topic()), Instant::now());
    let send = |message| Open::send(session, stream, message, limit);
    let mut open = messages.into_iter().map(send).collect::<Result<Vec<_>, _>>()?;

    let (until, mut last_sign) = (deadline_after(started, limit), started);
    let silence = dispatcher.settings.keep_alive_interval.min(LONGEST_SILENCE);
    loop {
        for question in open.iter_mut().filter(|question| !question.is_answered) {
            let response = question.response(request.claim)?;
            if let Some(asked) = round.carried.questions.get_mut(&question.key) {
                asked.response = response;
            }
        }
        if open.iter().all(|question| question.is_answered) {
            inbound.waited.update(|waited| waited + started.elapsed());
            return Ok(round.carried);
        }
        check_wait(request, until, limit)?;
        if last_sign.elapsed() >= silence {
            stream.keep_alive();
            last_sign = Instant::now();
        }
        waiter.wait(silence);
    }
}

fn check_wait(request: &Request<'_>, until: Instant, limit: Duration) -> Result<(), ToolError> {
    if request.inbound.sender.is_gone() {
        return Err("the call was cancelled before its question was answered".into());
    }
    let why = if Pipe::of(&request.inbound.sender).is_some_and(Pipe::has_input_ended) {
        "before the client's input ended".to_owned()
    } else if request.dispatcher.shared.drain.is_cancelling_calls() {
        "before the server shut down".to_owned()
    } else if Instant::now() >= until {
        format!("within {limit:?} (`request_state_lifetime`)")
    } else {
        return Ok(());
    };
    Err(ToolError::timeout(format!("the user did not answer {why}, and nothing was confirmed")))
}

/// Takes a client's response to one of the server's requests.
pub(crate) fn take_answer(
    session: Option<&OpenSession>,
    response: Json<'_>,
    claim: &Claim,
) -> Result<(), Failure> {
    let refusal = |why: String| Failure::Malformed(RpcError::new(INVALID_REQUEST, why));
    let session = session.ok_or_else(|| {
        refusal(
            "a response needs the session id, and the caller, of the call that has asked"
                .to_owned(),
        )
    })?;
    let id =
        response.get("id").and_then(Json::as_str).filter(|id| id.len() <= 64).unwrap_or_default();
    memory::reserve(claim, 2 * response.bytes_as_value())?;
    let state = match (response.field("error"), response.get("result")) {
        (None, Some(result)) => State::Answered(result.to_value()),
        (error, _) => State::Failed(quoted(
            error.and_then(|own| own.get("message")?.as_str()).unwrap_or_default(),
        )),
    };
    let answer = encode(&state)
        .ok_or_else(|| refusal(format!("an answer can have {MAX_RECORD_BYTES} bytes at most")))?;
    let (key, open) = (key_of(session, id), encode(&State::Open));
    let is_taken = session.storage.swap(&key, open.as_deref(), Some(&answer), ANSWER_LIFETIME);
    if !is_taken.map_err(|error| Failure::Busy(error.message().to_owned()))? {
        return Err(refusal("this session has no open question with that id".to_owned()));
    }
    session.signal("answer");
    Ok(())
}

fn key_of(session: &OpenSession, id: &str) -> String {
    session.storage.key("question", &format!("{}:{id}", session.name))
}

impl<'o> Open<'o> {
    pub(super) fn send(
        session: &'o OpenSession,
        stream: &'o dyn ReplySink,
        Message { key, id, text }: Message,
        limit: Duration,
    ) -> Result<Self, ToolError> {
        let (record_key, bytes) = (key_of(session, &id), encode(&State::Open).unwrap_or_default());
        session.storage.swap(&record_key, None, Some(&bytes), limit).map_err(|error| {
            ToolError::new(error.code(), not_asked(error.message()).message()).with_source(error)
        })?;
        let open = Self {
            storage: &session.storage,
            stream,
            key,
            id,
            record_key,
            bytes,
            is_answered: false,
        };
        if !stream.notify(text.as_bytes(), None) {
            return Err(not_asked("the client is not reading the call's stream"));
        }
        Ok(open)
    }

    fn response(&mut self, claim: &Claim) -> Result<Option<Value>, Failure> {
        let Some(size) = self.answer_bytes()? else { return Ok(None) };
        memory::reserve(claim, 8 * size)?;
        Ok(Some(self.answer()?.map_err(|why| not_asked(&why))?))
    }

    /// Looks for the answer, and gives its size if it has come.
    pub(super) fn answer_bytes(&mut self) -> Result<Option<usize>, ToolError> {
        let storage = self.storage;
        // The user may still be thinking when the store is back.
        let found = match storage.read(&self.record_key) {
            Err(error) if error.code() == ErrorCode::Upstream => None,
            found => found?,
        };
        let Some((bytes, _)) = found.filter(|(bytes, _)| *bytes != self.bytes) else {
            return Ok(None);
        };
        (self.bytes, self.is_answered) = (bytes, true);
        Ok(Some(self.bytes.len()))
    }

    /// The client's result, or its error in words.
    pub(super) fn answer(&self) -> Result<Result<Value, String>, ToolError> {
        Ok(match decode(&self.bytes)? {
            State::Answered(response) => Ok(response),
            State::Failed(why) => Err(format!("the client has answered with the error {why}")),
            State::Open => Err("the client has not answered".to_owned()),
        })
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let storage = self.storage;
        if !storage.is_down() {
            // If this fails, the record expires by itself.
            let _ = storage.swap(&self.record_key, Some(&self.bytes), None, Duration::ZERO);
        }
        if !self.is_answered {
            let withdrawal = notification("notifications/cancelled", |params| {
                params.member("requestId", &self.id);
            });
            // The stream of a cancelled call takes nothing more, but a pipe outlives it.
            match Pipe::behind(self.stream) {
                Some(pipe) => pipe.send(withdrawal.as_bytes()),
                None => _ = self.stream.notify(withdrawal.as_bytes(), None),
            }
        }
    }
}

impl<'w> Waiting<'w> {
    fn start(sessions: &'w Sessions, owner: Option<&'w str>) -> Result<Self, ToolError> {
        let limit = sessions.max_waiting_calls;
        lock(&sessions.waiting).take(owner, 1, limit).map_err(|shortage| {
            let why = match shortage {
                Shortage::Limit => format!("{limit} calls are waiting for an answer already"),
                Shortage::Share => {
                    format!("you have as many calls waiting for an answer as one caller may, out of {limit}")
                }
            };
            ToolError::rate_limited(not_asked(&format!("{why} (`max_waiting_calls`)")).message())
        })?;
        Ok(Self(sessions, owner))
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        lock(&self.0.waiting).give_back(self.1, 1);
    }
}
