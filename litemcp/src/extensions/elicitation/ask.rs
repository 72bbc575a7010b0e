//! The methods of [`CallContext`] that ask.

use std::sync::atomic::Ordering::Relaxed;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::form::Form;
use super::round::Question;
use super::{Answer, Capability, Sampling};
use crate::error::ToolError;
use crate::handler::CallContext;
use crate::json::ORDER;
use crate::protocol::Message;
use crate::text::base64;

/// Questions to the client. To put several into one round, ask them all before the first `?`.
impl CallContext {
    /// Whether the client can answer this kind of question. Asking one that it cannot fails the call, except for roots.
    pub fn client_supports(&self, capability: Capability) -> bool {
        self.round().supported.contains(&capability)
    }

    /// Shows the user a form made from `T`, and gives their validated answer.
    ///
    /// `key` tells the questions of one call apart. `T` is a struct of strings, numbers, booleans,
    /// enums of names, and lists of such enums. An answer counts only for the very message and
    /// form that were shown: if either has changed, the user is asked again.
    ///
    /// Never ask for a password or a key this way; use [`elicit_url`](Self::elicit_url).
    pub fn elicit<T: DeserializeOwned + JsonSchema>(
        &self,
        key: &str,
        message: impl Into<String>,
    ) -> Result<Answer<T>, ToolError> {
        let form = Form::of::<T>()?;
        let params =
            json!({"mode": "form", "message": message.into(), "requestedSchema": form.shown()});
        let response = self.ask(key, "elicitation/create", &params)?;
        read_action(key, &response, || form.read(key, &response["content"]))
    }

    /// Asks the user to open a page, for what must not pass through the client.
    ///
    /// Acceptance means that they agreed to open it, not that they have finished there.
    pub fn elicit_url(
        &self,
        key: &str,
        message: impl Into<String>,
        url: impl Into<String>,
    ) -> Result<Answer<()>, ToolError> {
        let params = json!({"mode": "url", "message": message.into(), "url": url.into()});
        read_action(key, &self.ask(key, "elicitation/create", &params)?, || Ok(()))
    }

    /// Asks the client's model, and gives the first block of its reply.
    pub fn sample(&self, key: &str, request: &Sampling) -> Result<Message, ToolError> {
        let mut response = self.ask(key, "sampling/createMessage", &json!(request))?;
        if let Some(first) = response.pointer_mut("/content/0").map(Value::take) {
            response["content"] = first;
        }
        read(key, &response)
    }

    /// The response to exactly this request, or an error that ends the round.
    pub(super) fn ask(&self, key: &str, method: &str, params: &Value) -> Result<Value, ToolError> {
        let request = json!({"method": method, "params": params});
        // Replicas may be built with and without `preserve_order`.
        let mut sorted = request.clone();
        sorted
            .pointer_mut("/params/requestedSchema")
            .and_then(Value::as_object_mut)
            .map(|form| form.remove(ORDER));
        sorted.sort_all_objects();
        let digest = base64::encode(&Sha256::digest(sorted.to_string()));
        let round = &mut *self.round();
        let repeated = !round.asked.insert(key.to_owned());
        match round.carried.questions.get(key) {
            Some(Question { digest: shown, response: Some(response) }) if *shown == digest => {
                return Ok(response.clone());
            }
            // Two questions under one key would each discard the other's answer, round after round.
            Some(Question { digest: shown, .. }) if repeated && *shown != digest => {
                return Err(ToolError::opaque(format!(
                    "the key `{key}` is used for two questions"
                )));
            }
            _ => {}
        }
        if self.has_acted() {
            let why = "the call has taken effect, and would again after a question; middleware must ask before `next.run`";
            return Err(ToolError::internal(why));
        }
        self.is_suspended.store(true, Relaxed);
        let needs = Capability::needed_for(&request);
        if !round.supported.contains(&needs) {
            round.lacking.push(needs);
            return Err(format!("the client cannot answer the question `{key}`").into());
        }
        round.carried.questions.insert(key.to_owned(), Question { digest, response: None });
        round.pending.insert(key.to_owned(), request);
        Err(format!("waiting for the answer to `{key}`").into())
    }
}

fn read<T: DeserializeOwned>(key: &str, response: &Value) -> Result<T, ToolError> {
    T::deserialize(response).map_err(|cause| {
        ToolError::invalid_input(format!("the response to `{key}` is malformed"))
            .with_source(cause)
            .into_refusal()
    })
}

fn read_action<T>(
    key: &str,
    response: &Value,
    content: impl FnOnce() -> Result<T, ToolError>,
) -> Result<Answer<T>, ToolError> {
    match response["action"].as_str() {
        Some("accept") => content().map(Answer::Accepted),
        Some("decline") => Ok(Answer::Declined),
        Some("cancel") => Ok(Answer::Cancelled),
        _ => Err(ToolError::invalid_input(format!(
            "the response to `{key}` needs an `action` of accept, decline or cancel"
        ))
        .into_refusal()),
    }
}
