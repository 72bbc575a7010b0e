//! The sessions of older clients.

mod ids;
mod questions;
mod roots;
mod streams;

use std::net::SocketAddr;

use litemcp::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{Connection, Link, Response, builder, call, post_with, request};

const SECRET: &str = "the secret that all replicas of the test share";

#[derive(Deserialize, JsonSchema)]
struct Confirm {
    yes: bool,
}

/// Its tool `ask` gives the user's answer. The caller is the bearer token.
fn replica(link: &Link) -> ServerBuilder {
    let ask = Tool::new("ask", "Asks", |(), ctx| {
        Ok(format!(
            "{:?}",
            ctx.elicit::<Confirm>("sure", "Sure?")?.accepted().map(|answer| answer.yes)
        ))
    });
    let server = builder()
        .register(ask)
        .legacy_sessions()
        .request_state_secrets([SECRET])
        .store(link.another());
    server.authenticate(|head| Ok(Caller::new(head.bearer_token().unwrap_or("a"))))
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"yes": true}})
}

fn text_of(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}

/// An older client, which like Gemini CLI sends no version header.
#[derive(Clone)]
struct Older {
    address: SocketAddr,
    id: String,
    token: &'static str,
}

impl Older {
    fn new(address: SocketAddr) -> Self {
        Self::of(
            address,
            "2025-11-25",
            &json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}}),
        )
    }

    fn of(address: SocketAddr, revision: &str, capabilities: &Value) -> Self {
        let hello = request(
            "initialize",
            json!({"protocolVersion": revision, "capabilities": capabilities}),
        );
        let id = Connection::to(address).post(hello).header("mcp-session-id").unwrap().to_owned();
        Self { address, id, token: "a" }
    }

    fn at(&self, address: SocketAddr) -> Self {
        Self { address, ..self.clone() }
    }

    fn begin(&self, method: &str, body: impl std::fmt::Display) -> Connection {
        let headers = [
            format!("Mcp-Session-Id: {}", self.id),
            format!("Authorization: Bearer {}", self.token),
        ];
        let text = post_with(
            &[&headers[0], &headers[1], "Accept: application/json, text/event-stream"],
            body,
        );
        let mut connection = Connection::to(self.address);
        connection.send(text.replacen("POST", method, 1));
        connection
    }

    fn post(&self, message: &Value) -> Response {
        self.begin("POST", message).response()
    }

    fn stream(&self, method: &str, body: impl std::fmt::Display) -> Connection {
        let mut connection = self.begin(method, body);
        assert_eq!(connection.head().header("content-type"), Some("text/event-stream"));
        connection
    }

    /// Calls a tool, and gives its stream and the first message on that.
    fn call(&self, tool: &str) -> (Connection, Value) {
        let mut stream = self.stream("POST", call(tool, json!({})));
        let question = stream.event();
        (stream, question)
    }

    fn answer(&self, question: &Value, result: &Value) -> Response {
        self.post(&json!({"jsonrpc": "2.0", "id": question["id"], "result": result}))
    }
}
