//! The answers that a test gives to a handler's questions.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Client;
use crate::error::ToolError;
use crate::extensions::elicitation::{Answer, Capability};
use crate::protocol::meta;

/// A question that changes in each round is never answered.
const MAX_ROUNDS: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Script {
    capabilities: Vec<Capability>,
    answers: BTreeMap<String, Answer<Value>>,
}

impl Default for Script {
    fn default() -> Self {
        Self { capabilities: Capability::ALL.into(), answers: BTreeMap::new() }
    }
}

/// Questions. One that has no answer here fails the call, with the question as the error's details.
impl Client {
    /// A client that answers the question `key`: with an object for a form, `null` for a page, a
    /// string for the model's reply, and a list of URIs for roots.
    ///
    /// ```
    /// use litemcp::{elicitation::Answer, prelude::*, testing::Client};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Who { name: String }
    ///
    /// let greet = Tool::new("greet", "Greets", |(), ctx| {
    ///     Ok(ctx.elicit::<Who>("who", "Your name?")?.accepted().map_or("nobody".into(), |who| who.name))
    /// });
    /// let client = Client::new(ServerBuilder::new("demo", "1.0.0").register(greet).build()?);
    ///
    /// let willing = client.with_answer("who", Answer::Accepted(json!({"name": "Tester"})));
    /// assert_eq!(willing.call::<String>("greet", ())?, "Tester");
    /// assert_eq!(client.with_answer("who", Answer::Declined).call::<String>("greet", ())?, "nobody");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_answer(&self, key: &str, answer: Answer<Value>) -> Self {
        let mut client = self.clone();
        client.script.answers.insert(key.to_owned(), answer);
        client
    }

    /// A client that can answer only these kinds of question, and not all of them.
    pub fn with_capabilities(&self, capabilities: impl IntoIterator<Item = Capability>) -> Self {
        let mut client = self.clone();
        client.script.capabilities = capabilities.into_iter().collect();
        client
    }
}

impl Script {
    pub(super) fn converse(
        &self,
        mut params: Value,
        send: impl Fn(&Value) -> Result<Value, ToolError>,
    ) -> Result<Value, ToolError> {
        let capabilities = &mut params["_meta"][meta::CLIENT_CAPABILITIES];
        let extensions = capabilities.get_mut("extensions").map(Value::take);
        *capabilities = Capability::declare(&self.capabilities);
        if let Some(extensions) = extensions {
            capabilities["extensions"] = extensions;
        }
        for _ in 0..MAX_ROUNDS {
            let result = send(&params)?;
            if result["resultType"] != "input_required" {
                return Ok(result);
            }
            params["inputResponses"] = self.respond_to_all(&result["inputRequests"])?;
            params["requestState"] = result["requestState"].clone();
        }
        Err(format!("still asking after {MAX_ROUNDS} rounds; a question must be the same in each")
            .into())
    }

    /// A task shows a question that it asks again as `key#n`.
    pub(super) fn respond_to_all(&self, questions: &Value) -> Result<Value, ToolError> {
        let all = questions.as_object().into_iter().flatten();
        all.map(|(shown, question)| {
            let own = shown.rsplit_once('#').filter(|_| !self.answers.contains_key(shown));
            Ok((shown, self.respond(own.map_or(shown, |(key, _)| key), question)?))
        })
        .collect()
    }

    fn respond(&self, key: &str, question: &Value) -> Result<Value, ToolError> {
        Ok(match (question["method"].as_str(), self.answers.get(key)) {
            (Some("elicitation/create"), Some(Answer::Accepted(content))) => {
                json!({"action": "accept", "content": content})
            }
            (Some("elicitation/create"), Some(Answer::Declined)) => json!({"action": "decline"}),
            (Some("elicitation/create"), Some(Answer::Cancelled)) => json!({"action": "cancel"}),
            (Some("roots/list"), Some(Answer::Accepted(Value::Array(uris)))) => {
                json!({"roots": uris.iter().map(|uri| json!({"uri": uri})).collect::<Value>()})
            }
            (Some("roots/list"), Some(Answer::Declined | Answer::Cancelled) | None) => json!({}),
            (Some("sampling/createMessage"), Some(Answer::Accepted(text))) => {
                json!({"role": "assistant", "model": "script", "content": {"type": "text", "text": text}})
            }
            _ => {
                let error = ToolError::from(format!(
                    "the question `{key}` has no answer that fits; use `with_answer`"
                ));
                return Err(error.with_details(question["params"].clone()));
            }
        })
    }
}
