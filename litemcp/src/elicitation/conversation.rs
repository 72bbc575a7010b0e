//! Carries a call with questions from one request to the next, in sealed `requestState`.

use super::round::{Capability, Round};
use super::seal::Seal;
use crate::access::Caller;
use crate::error::Failure;
use crate::handler::Sender;
use crate::json::{Json, to_text};
use crate::jsonrpc::{RpcError, object_at};
use crate::protocol::Revision;

/// One call over all of its rounds. Its state opens only for a request that agrees in all of this.
pub(crate) struct Conversation<'c> {
    pub(crate) seal: &'c Seal,
    pub(crate) revision: Revision,
    pub(crate) server: &'c str,
    pub(crate) sender: &'c Sender,
    pub(crate) method: &'c str,
    pub(crate) name: &'c str,
    pub(crate) arguments: Json<'c>,
}

impl Conversation<'_> {
    /// What earlier rounds have settled, and the answers in `params`.
    pub(crate) fn resume(&self, params: Option<Json<'_>>) -> Result<Round, Failure> {
        let mut round = Round::default();
        if self.revision.has_handshake() {
            return Ok(round);
        }
        let responses = object_at(params, "inputResponses")?;
        // Without the state nothing shows what was asked, so answers count for nothing.
        let Some(state) = params.and_then(|params| params.field("requestState")) else {
            return Ok(round);
        };
        let state = state
            .as_str()
            .ok_or_else(|| RpcError::invalid_params("`requestState` must be a string"))?;
        let opened = self.seal.open(state, &self.binding()).map_err(|why| {
            RpcError::invalid_params(format!(
                "`requestState` {why}; start the call again without it"
            ))
        })?;
        (round.carried, round.end) = (opened.state, opened.end);
        round.carried.headers.check(self.sender)?;
        round.carried.conversation.get_or_insert(opened.nonce);
        for (key, question) in &mut round.carried.questions {
            if question.response.is_none() {
                question.response = responses.and_then(|all| all.field(key)).map(Json::to_value);
            }
        }
        Ok(round)
    }

    /// The `requestState` to send with the open questions, unless the client cannot answer them.
    pub(crate) fn suspend(&self, round: &mut Round) -> Result<String, Failure> {
        if round.lacking.is_empty() {
            round.carried.headers.extend(self.sender);
            return Ok(self.seal.close(&round.carried, round.end, &self.binding())?);
        }
        Err(RpcError::missing_capabilities(&Capability::declare(&round.lacking)).into())
    }

    /// What a state is good for. It is authenticated with the state, but not stored in it.
    fn binding(&self) -> Vec<u8> {
        let call = (
            self.server,
            self.sender.caller.as_ref().map(Caller::identity),
            self.method,
            self.name,
        );
        (to_text(&call) + &self.arguments.canonical()).into_bytes()
    }
}
