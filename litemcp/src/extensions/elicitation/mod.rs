//! Questions to the client in the middle of a call.
//!
//! The server keeps nothing between rounds. A question that has no answer yet is an `Err`, which
//! the handler returns with `?`; the client asks its user and calls again; the handler runs again
//! **from its start**, and this time the question has its answer. So act only after the last
//! question, or wrap the act in [`once`](crate::CallContext::once).
//!
//! Clients of revisions before 2026-07-28 are asked only with
//! [`legacy_sessions`](crate::ServerBuilder::legacy_sessions). The server then runs the rounds itself.
//!
//! ```
//! use litemcp::{elicitation::Answer, prelude::*};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Confirm {
//!     /// This cannot be undone.
//!     delete: bool,
//! }
//!
//! let purge = Tool::new("purge", "Deletes old logs", |(), ctx| {
//!     match ctx.elicit::<Confirm>("confirm", "Delete 3 files?")? {
//!         Answer::Accepted(Confirm { delete: true }) => Ok("deleted"),
//!         _ => Ok("kept"),
//!     }
//! });
//! ```

mod answers;
mod ask;
mod binding;
mod conversation;
mod form;
mod layer;
mod roots;
mod round;
mod seal;
mod steps;

use serde::Serialize;

pub(crate) use answers::Spent;
pub(crate) use binding::Binding;
pub(crate) use layer::{Settings, around, install, install_innermost, not_asked};
pub use roots::Root;
pub use round::Capability;
pub(crate) use round::{Carried, Round};
pub(crate) use seal::{Seal, digest, random_name};
pub(crate) use steps::Checkpoint;
pub use steps::Steps;

use crate::protocol::Message;

/// What the user did with a question.
///
/// ```
/// use litemcp::elicitation::Answer;
///
/// assert_eq!(Answer::Accepted(3).accepted(), Some(3));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "the user may have said no"]
pub enum Answer<T> {
    /// They answered, or agreed to open the page.
    Accepted(T),
    /// They said no.
    Declined,
    /// They closed the question without choosing.
    Cancelled,
}

impl<T> Answer<T> {
    /// The answer, if there is one.
    pub fn accepted(self) -> Option<T> {
        match self {
            Self::Accepted(answer) => Some(answer),
            Self::Declined | Self::Cancelled => None,
        }
    }
}

/// A request to the client's model, for [`sample`](crate::CallContext::sample).
///
/// ```
/// use litemcp::{elicitation::Sampling, prelude::*};
///
/// let request = Sampling::new([Message::user("Name this note.")], 20).system_prompt("Be brief.");
/// ```
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[must_use]
pub struct Sampling {
    messages: Vec<Message>,
    max_tokens: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_prompt: Option<String>,
}

impl Sampling {
    /// The conversation so far, and the most tokens that the reply may have.
    pub fn new(messages: impl IntoIterator<Item = Message>, max_tokens: u32) -> Self {
        Self { messages: messages.into_iter().collect(), max_tokens, system_prompt: None }
    }

    /// A system prompt, which the client may change or leave out.
    pub fn system_prompt(self, system_prompt: impl Into<String>) -> Self {
        Self { system_prompt: Some(system_prompt.into()), ..self }
    }
}
