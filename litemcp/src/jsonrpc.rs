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

use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

use crate::json::{Json, JsonWriter, Shape, to_text};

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
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Id {
    Number(i128),
    Text(String),
}

impl Id {
    /// It is repeated in each message that answers its request.
    pub(crate) const MAX_BYTES: usize = 1024;

    pub(crate) fn is_within_limit(&self) -> bool {
        !matches!(self, Self::Text(text) if text.len() > Self::MAX_BYTES)
    }

    pub(crate) fn read(json: Json<'_>) -> Option<Self> {
        match json.shape() {
            Shape::Number(number) => number.exact_integer().map(Self::Number),
            Shape::String(text) if text.len() <= Self::MAX_BYTES => {
                Some(Self::Text(text.to_owned()))
            }
            _ => None,
        }
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => out.serialize_i128(*number),
            Self::Text(text) => out.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(IdVisitor)
    }
}

struct IdVisitor;

impl Visitor<'_> for IdVisitor {
    type Value = Id;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or an integer")
    }

    fn visit_u64<E>(self, number: u64) -> Result<Id, E> {
        Ok(Id::Number(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Id, E> {
        Ok(Id::Number(number.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Id, E> {
        Ok(Id::Text(text.to_owned()))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct RpcError {
    pub(crate) code: i32,
    pub(crate) message: String,
    /// The members of `data`, with their values as JSON.
    data: Vec<(&'static str, String)>,
}

impl RpcError {
    #[cold]
    pub(crate) fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Vec::new() }
    }

    pub(crate) fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(INVALID_PARAMS, message)
    }

    pub(crate) fn missing_capabilities(required: &serde_json::Value) -> Self {
        let message =
            format!("this call needs client capabilities that were not declared: {required}");
        Self::new(MISSING_CLIENT_CAPABILITY, message).with("requiredCapabilities", required)
    }

    /// Adds a member to `data`.
    pub(crate) fn with(mut self, key: &'static str, value: &(impl Serialize + ?Sized)) -> Self {
        self.data.push((key, to_text(value)));
        self
    }

    /// Writes the whole reply.
    pub(crate) fn write(&self, id: Option<&Id>, out: &mut JsonWriter) {
        write_reply(id, "error", out, |error| self.write_members(error));
    }

    pub(crate) fn write_members(&self, error: &mut JsonWriter) {
        error.member("code", &self.code).member("message", &self.message);
        if !self.data.is_empty() {
            error.key("data").object(|data| {
                for (key, json) in &self.data {
                    data.key(key).raw(json);
                }
            });
        }
    }
}

/// Writes a reply whose `kind` is `result` or `error`. MCP's schemas allow no `null` id, so an
/// unknown one is left out.
pub(crate) fn write_reply(
    id: Option<&Id>,
    kind: &'static str,
    out: &mut JsonWriter,
    members: impl FnOnce(&mut JsonWriter),
) {
    out.object(|reply| {
        reply.key("jsonrpc").raw(r#""2.0""#).optional("id", id).key(kind).object(members);
    });
}

pub(crate) fn notification(method: &str, params: impl FnOnce(&mut JsonWriter)) -> String {
    JsonWriter::object_text(|message| {
        message.member("jsonrpc", "2.0").member("method", method).key("params").object(params);
    })
}

/// An optional parameter that must be an object if it is there.
pub(crate) fn object_at<'m>(
    parent: Option<Json<'m>>,
    key: &str,
) -> Result<Option<Json<'m>>, RpcError> {
    match parent.and_then(|parent| parent.field(key)) {
        Some(value) if value.as_object().is_none() => {
            Err(RpcError::invalid_params(format!("`{key}` must be an object")))
        }
        found => Ok(found),
    }
}

/// A parameter that must be there, and be a string.
pub(crate) fn string_at<'m>(parent: Option<Json<'m>>, key: &str) -> Result<&'m str, RpcError> {
    let found = parent.and_then(|parent| parent.get(key)?.as_str());
    found.ok_or_else(|| RpcError::invalid_params(format!("`{key}` is required, as a string")))
}
