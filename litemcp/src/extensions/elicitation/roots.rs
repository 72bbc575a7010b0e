//! The folders that a client works in. A handler may do without them, so their lack fails no call by itself.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Capability;
use crate::error::ToolError;
use crate::handler::CallContext;
use crate::text::percent_decode;

/// A folder that the client works in, from [`roots`](crate::CallContext::roots).
///
/// ```
/// use litemcp::elicitation::Root;
///
/// # #[cfg(unix)]
/// assert_eq!(Root::new("file:///srv/my%20notes").path(), Some("/srv/my notes".into()));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Root {
    uri: String,
    name: Option<String>,
}

impl Root {
    /// One without a name.
    pub fn new(uri: impl Into<String>) -> Self {
        Self { uri: uri.into(), name: None }
    }

    /// A `file:` URI on the client's machine.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// A name for people.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The path that its URI names. `None` for another scheme, or for another machine's file.
    ///
    /// The client chooses it, so open it only if the client [is local](CallContext::is_local).
    pub fn path(&self) -> Option<PathBuf> {
        let (scheme, rest) = self.uri.split_once(':')?;
        let has_drive = |text: &str| cfg!(windows) && text.get(1..2) == Some(":");
        // Some hosts put a path after `file://` with nothing escaped.
        let rest = percent_decode(rest).unwrap_or_else(|| rest.to_owned());
        let path = match rest.strip_prefix("//") {
            Some(rest) => rest.strip_prefix("localhost").unwrap_or(rest),
            None => &rest,
        };
        let path =
            PathBuf::from(path.strip_prefix('/').filter(|rest| has_drive(rest)).unwrap_or(path));
        (scheme.eq_ignore_ascii_case("file") && path.is_absolute()).then_some(path)
    }
}

impl CallContext {
    /// Asks which folders the client works in, and fails if it does not say.
    ///
    /// To go on without them, use [`optional_roots`](Self::optional_roots).
    pub fn roots(&self, key: &str) -> Result<Vec<Root>, ToolError> {
        self.try_roots(key)?.map_err(|why| format!("the client has given no roots: {why}").into())
    }

    /// Asks which folders the client works in. It gives `None` if the client has no roots, fails, or takes
    /// more than three seconds.
    ///
    /// Return an error with `?`: as with any question, it means that the handler will run again with the answer.
    /// A client of a revision before 2026-07-28 is asked at once instead, and then not again until it announces a change.
    pub fn optional_roots(&self, key: &str) -> Result<Option<Vec<Root>>, ToolError> {
        self.try_roots(key).map(Result::ok)
    }

    fn try_roots(&self, key: &str) -> Result<Result<Vec<Root>, String>, ToolError> {
        let response = match &self.sender.handshake {
            _ if !self.client_supports(Capability::Roots) => Err("it declares none".to_owned()),
            Some(handshake) => handshake.roots(&self.sender, self.deadline),
            None => {
                self.count_silence_as_an_answer(key);
                Ok(self.ask(key, "roots/list", &json!({}))?)
            }
        };
        let read = |response: Value| {
            Vec::deserialize(&response["roots"])
                .map_err(|_| "it has sent no list of them".to_owned())
        };
        Ok(response.and_then(read))
    }

    /// In a round, a client that cannot list its roots can only call again without them.
    fn count_silence_as_an_answer(&self, key: &str) {
        let round = &mut *self.round();
        if let Some(question) =
            round.carried.questions.get_mut(key).filter(|_| !round.asked.contains(key))
        {
            question.response.get_or_insert_with(|| json!({}));
        }
    }
}
