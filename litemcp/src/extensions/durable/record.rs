//! What the store holds of one call. A change to it needs a new version of that format.
//!
//! It is `v3.` and then JSON. Earlier versions lack some fields, and are read as they are. In `v1.`, a result has been
//! through the middleware already, and a task of a client without the extension has no secret.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::access::Caller;
use crate::error::ToolError;
use crate::extensions::elicitation::{Binding, Carried, Round};
use crate::extensions::store::{Base, MAX_RECORD_BYTES, decode_as, encode_as};
use crate::protocol::Content;
use crate::text::date::unix_milliseconds;

const VERSIONS: [&[u8]; 3] = [b"v3.", b"v2.", b"v1."];
/// Stands in for the secret that a record of version 1 may lack.
const NO_SECRET: &str = "00000000000000000000000000000000";
const MINUTE_MS: u64 = 60_000;
const DAY_MS: u64 = 24 * 60 * MINUTE_MS;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Record {
    pub(crate) tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) caller: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tenant: Option<String>,
    #[serde(skip_serializing_if = "Binding::is_empty")]
    pub(crate) headers: Binding,
    /// Of the arguments, for a call with an idempotency key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) digest: Option<String>,
    /// Of the arguments without their defaults, for a task that has no key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) task_digest: Option<String>,
    /// The second half of its id, for a task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) secret: Option<String>,
    /// As JSON, for a task. Any other call comes again with its arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) arguments: Option<String>,

    /// Unix milliseconds, for people. No decision rests on them.
    pub(crate) created: u64,
    pub(crate) updated: u64,
    /// The lifetime that it was written with. What the store says is left of that gives its age.
    pub(crate) lifetime_ms: u64,
    /// The age at which a run has lost its process, or a question has waited too long.
    pub(crate) lease_ms: u64,
    /// Names the run that may write it.
    pub(crate) run: String,

    #[serde(skip_serializing_if = "Carried::is_empty")]
    pub(crate) carried: Carried,
    /// The keys that questions were shown under, none of which may be used again.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) used_keys: BTreeSet<String>,
    pub(crate) state: State,
    /// Whether its ending is only for those who were waiting, so that the same call starts anew.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_spent: bool,
    /// Whether it was refused before its handler had ever run, so that its key is still free.
    /// For a call that has not ended: whether its last run was, so that any tool may run again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_refusal: bool,
    /// Whether its run has begun to commit steps that no other run could skip.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_committing: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum State {
    Running(Option<Progress>),
    /// The open questions, by the key that each is shown under.
    Waiting(BTreeMap<String, Asked>),
    Ended(Ending),
}

impl Default for State {
    fn default() -> Self {
        Self::Running(None)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(crate) done: u64,
    pub(crate) total: Option<u64>,
    pub(crate) message: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Asked {
    /// The handler's own.
    pub(crate) key: String,
    pub(crate) request: Value,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Ending {
    Output {
        /// As JSON, exactly as it was checked.
        #[serde(skip_serializing_if = "Option::is_none")]
        structured: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        content: Vec<Content>,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        meta: Map<String, Value>,
        /// Present for a page that awaits the middleware: whether it is a whole text.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        page: Option<bool>,
    },
    /// The tool has failed.
    Error(ToolError),
    /// The server has: by a panic, or by losing the process.
    Fault(ToolError),
    /// The handler has asked what the client cannot answer. It holds the capabilities that are needed.
    Lacking(Value),
    Cancelled,
}

impl Record {
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, ToolError> {
        decode_as(&VERSIONS, bytes)
    }

    pub(crate) fn secret(&self) -> &str {
        self.secret.as_deref().unwrap_or(NO_SECRET)
    }

    pub(crate) fn belongs_to(&self, caller: Option<&Caller>) -> bool {
        (self.caller.as_deref(), self.tenant.as_deref())
            == (caller.map(Caller::id), caller.and_then(Caller::tenant))
    }

    /// Whose share of the store it takes.
    pub(crate) fn owner(&self) -> Option<String> {
        let caller = Caller::new(self.caller.as_deref()?);
        Some(self.tenant.iter().fold(caller, Caller::with_tenant).quota_key())
    }

    /// Ends it, and keeps nothing but the ending.
    pub(crate) fn end(&mut self, ending: Ending) {
        (self.arguments, self.carried, self.is_spent) = (None, Carried::default(), false);
        self.end_keeping_the_rest(ending);
    }

    pub(crate) fn end_keeping_the_rest(&mut self, ending: Ending) {
        (self.used_keys, self.state, self.is_committing) =
            (BTreeSet::new(), State::Ended(ending), false);
        self.is_refusal = false;
    }

    /// Notes the open questions of `round`.
    pub(crate) fn wait(&mut self, round: &Round, limit: Duration) {
        let mut open = BTreeMap::new();
        for (key, request) in &round.pending {
            let mut shown = key.clone();
            while !self.used_keys.insert(shown.clone()) {
                shown = format!("{key}#{}", self.used_keys.len() + shown.len());
            }
            open.insert(shown, Asked { key: key.clone(), request: request.clone() });
        }
        self.carried = round.carried.clone();
        (self.state, self.lease_ms) = (State::Waiting(open), milliseconds(limit));
    }

    /// Takes each answer that `response_to` has for an open question, by the key that it is shown
    /// under, its own key and its digest. Says whether there was any.
    pub(crate) fn take_answers(
        &mut self,
        response_to: impl Fn(&str, &str, &str) -> Option<Value>,
    ) -> bool {
        let State::Waiting(open) = &mut self.state else { return false };
        let before = open.len();
        open.retain(|shown, Asked { key, .. }| {
            self.carried.questions.get_mut(key).is_none_or(|question| {
                question.response = response_to(shown, key, &question.digest);
                question.response.is_none()
            })
        });
        open.len() < before
    }

    pub(crate) fn has_open_questions(&self) -> bool {
        matches!(&self.state, State::Waiting(open) if !open.is_empty())
    }

    pub(crate) fn lifetime(&self) -> Duration {
        Duration::from_millis(self.lifetime_ms)
    }

    /// The write of `bytes` that its journal extends. An entry of that is `v1.` and then a [`Carried`] with one step.
    pub(crate) fn as_base(&self, bytes: &[u8]) -> Base {
        Base { stamp: self.updated, bytes: bytes.len(), lifetime: self.lifetime() }
    }

    /// Stamps it for a write, and gives its bytes.
    pub(crate) fn stamped(&mut self) -> Result<Vec<u8>, ToolError> {
        // Each write differs from the last, so that a swap that rests on an earlier read fails.
        self.updated = unix_milliseconds(Duration::ZERO).max(self.updated + 1);
        if self.created == 0 {
            self.created = self.updated;
        }
        self.lifetime_ms = match self.state {
            State::Ended(_) if self.is_refusal && self.secret.is_none() => MINUTE_MS,
            State::Ended(_) => DAY_MS,
            State::Waiting(_) | State::Running(_) => DAY_MS.max(self.lease_ms.saturating_mul(2)),
        };
        encode_as(VERSIONS[0], self).ok_or_else(|| {
            ToolError::invalid_input(format!(
                "this call's arguments, answers and steps are too large to store; \
                 together they may have {MAX_RECORD_BYTES} bytes"
            ))
        })
    }
}

/// At most some 30 years, which every store can keep.
pub(crate) fn milliseconds(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX).min(1 << 40)
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.done)?;
        self.total.map_or(Ok(()), |total| write!(f, " of {total}"))?;
        if self.message.is_empty() { Ok(()) } else { write!(f, ": {}", self.message) }
    }
}
