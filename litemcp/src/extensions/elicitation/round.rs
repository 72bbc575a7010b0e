//! The questions of one call. They live here, so a handler that drops an error cannot lose them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::binding::Binding;
use super::steps::Uncommitted;
use crate::dispatch::Request;
use crate::handler::CallContext;
use crate::json::Json;
use crate::threads::lock;

#[derive(Clone, Default)]
pub(crate) struct Round {
    pub(crate) supported: Vec<Capability>,
    pub(crate) carried: Carried,
    /// The keys that this run of the handler has used.
    pub(crate) asked: BTreeSet<String>,
    /// The requests that the client has yet to answer.
    pub(crate) pending: BTreeMap<String, Value>,
    /// What the handler asked for and the client does not have.
    pub(crate) lacking: Vec<Capability>,
    /// When the last round must be over, in Unix milliseconds. The first state to be sealed sets it.
    pub(crate) end: Option<u64>,
    pub(crate) uncommitted: Uncommitted,
}

impl CallContext {
    pub(crate) fn round(&self) -> MutexGuard<'_, Round> {
        lock(self.extensions.get_or_insert_with(Mutex::<Round>::default))
    }

    /// Gives it the round that its handler is about to run.
    pub(crate) fn begin_round(&self, round: Round) {
        self.acts.has_step.store(round.carried.steps() > 0, Relaxed);
        *self.round() = round;
    }
}

impl Round {
    /// Whether the handler has asked something that has no answer.
    pub(crate) fn is_open(&self) -> bool {
        !self.pending.is_empty() || !self.lacking.is_empty()
    }
}

/// What `requestState` and a durable call's record hold. A change to it needs new versions of both.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Carried {
    pub(crate) questions: BTreeMap<String, Question>,
    pub(crate) once: BTreeMap<String, Value>,
    /// The keys of the steps that have run within a transaction.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) in_transaction: BTreeSet<String>,
    #[serde(skip_serializing_if = "Binding::is_empty")]
    pub(crate) headers: Binding,
    /// Names all rounds of the call, once a client has sent a state back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) conversation: Option<String>,
    /// The id of the task that has asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) task: Option<String>,
}

impl Carried {
    pub(crate) fn is_empty(&self) -> bool {
        self.questions.is_empty() && self.steps() == 0
    }

    /// How many steps have finished.
    pub(crate) fn steps(&self) -> usize {
        self.once.len() + self.in_transaction.len()
    }

    pub(crate) fn add_steps(&mut self, other: &Self) {
        self.once.extend(other.once.clone());
        self.in_transaction.extend(other.in_transaction.clone());
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Question {
    /// The hash of the request that the client was shown.
    pub(crate) digest: String,
    pub(crate) response: Option<Value>,
}

/// A kind of question that a client may be able to answer.
///
/// ```
/// use litemcp::{elicitation::Capability, prelude::*};
///
/// assert!(!CallContext::default().client_supports(Capability::Form));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// Showing the user a form: [`elicit`](crate::CallContext::elicit).
    Form,
    /// Sending the user to a page: [`elicit_url`](crate::CallContext::elicit_url).
    Url,
    /// Asking its model: [`sample`](crate::CallContext::sample).
    Sampling,
    /// Naming its working folders: [`roots`](crate::CallContext::roots).
    Roots,
}

impl Capability {
    pub(crate) const ALL: [Self; 4] = [Self::Form, Self::Url, Self::Sampling, Self::Roots];

    pub(crate) fn answerable_by(request: &Request<'_>) -> Vec<Self> {
        request.capabilities().map(Self::declared_in).unwrap_or_default()
    }

    /// Where a client declares it.
    fn path(self) -> &'static [&'static str] {
        match self {
            Self::Form => &["elicitation", "form"],
            Self::Url => &["elicitation", "url"],
            Self::Sampling => &["sampling"],
            Self::Roots => &["roots"],
        }
    }

    /// What a client needs to answer `request`.
    pub(crate) fn needed_for(request: &Value) -> Self {
        match request["method"].as_str() {
            Some("sampling/createMessage") => Self::Sampling,
            Some("roots/list") => Self::Roots,
            _ if request["params"]["mode"] == "url" => Self::Url,
            _ => Self::Form,
        }
    }

    /// The capabilities of a client that has just these.
    pub(crate) fn declare(these: &[Self]) -> Value {
        let mut declared = json!({});
        for one in these {
            *one.path().iter().fold(&mut declared, |parent, key| &mut parent[key]) = json!({});
        }
        declared
    }

    pub(crate) fn declared_in(capabilities: Json<'_>) -> Vec<Self> {
        let has =
            |path: &[&str]| path.iter().try_fold(capabilities, |all, key| all.field(key)).is_some();
        // `elicitation` that names no mode means forms.
        let forms_implied = has(&["elicitation"]) && !has(Self::Url.path());
        let all = Self::ALL.into_iter();
        all.filter(|&one| has(one.path()) || (one == Self::Form && forms_implied)).collect()
    }
}
