//! JSON-RPC 2.0, as far as MCP uses it: the error codes, and the envelope of a reply.
//!
//! ```
//! use litemcp::{jsonrpc, prelude::*};
//!
//! let server = ServerBuilder::new("demo", "1.0.0").tool("one", "Gives 1", |_| Ok(json!(1))).build()?;
//! let reply: Value = serde_json::from_slice(&server.dispatch(b"{oops").unwrap())?;
//! assert_eq!(reply["error"]["code"], jsonrpc::PARSE_ERROR);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use serde::Serialize;
use serde_json::Value;

use crate::json::{Json, Shape, Writer};

/// The body is not JSON.
pub const PARSE_ERROR: i32 = -32700;
/// The body is not one JSON-RPC message, or the HTTP request around it was refused.
pub const INVALID_REQUEST: i32 = -32600;
/// The server does not have the method.
pub const METHOD_NOT_FOUND: i32 = -32601;
/// The parameters are wrong, or name a tool, prompt or resource that does not exist.
pub const INVALID_PARAMS: i32 = -32602;
/// A resource or prompt failed; `data.error` says how.
pub const INTERNAL_ERROR: i32 = -32603;
/// A resource does not exist, in revisions before 2026-07-28.
pub const RESOURCE_NOT_FOUND: i32 = -32002;
/// An `Mcp-*` header is missing or disagrees with the body.
pub const HEADER_MISMATCH: i32 = -32020;
/// The call needs a capability that the client did not declare.
pub const MISSING_CLIENT_CAPABILITY: i32 = -32021;
/// The server does not speak the requested revision.
pub const UNSUPPORTED_PROTOCOL_VERSION: i32 = -32022;

/// A request id or a progress token.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Id {
    Number(i128),
    Text(String),
}

impl Id {
    pub(crate) fn read(json: Json<'_>) -> Option<Self> {
        match json.shape() {
            Shape::Number(number) => number.exact_integer().map(Self::Number),
            Shape::String(text) => Some(Self::Text(text.to_owned())),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct RpcError {
    pub(crate) code: i32,
    pub(crate) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Value>,
}

impl RpcError {
    pub(crate) fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub(crate) fn with_data(self, data: Value) -> Self {
        Self { data: Some(data), ..self }
    }

    /// Writes the whole reply. MCP's schemas allow no `null` id, so an unknown one is left out.
    pub(crate) fn write(&self, id: Option<&Id>, out: &mut Vec<u8>) {
        open_reply(id, out).raw(r#""error":"#).value(self).raw("}");
    }
}

/// Writes a reply up to the place of its `result` or `error` member.
pub(crate) fn open_reply<'o>(id: Option<&Id>, out: &'o mut Vec<u8>) -> &'o mut Vec<u8> {
    out.raw(r#"{"jsonrpc":"2.0","#);
    if let Some(id) = id {
        out.raw(r#""id":"#).value(id).raw(",");
    }
    out
}

pub(crate) fn notification(method: &str, params: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    out.raw(r#"{"jsonrpc":"2.0","method":"#)
        .value(method)
        .raw(r#","params":"#)
        .value(params)
        .raw("}");
    out
}
