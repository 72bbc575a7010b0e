//! Reads the JSON-RPC envelope.

use std::fmt::{self, Display};

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::inbound::Inbound;
use crate::error::Failure;
use crate::json::{Document, Json, ParseError, Shape};
use crate::jsonrpc::{INVALID_REQUEST, Id, PARSE_ERROR, RpcError, object_at};
use crate::text::{quoted, shorten};

/// Of a tool, a prompt or a URI.
pub(crate) const MAX_NAME_BYTES: usize = 8 << 10;

pub(crate) fn parse<'m>(
    body: &'m [u8],
    max_depth: usize,
    inbound: &mut Inbound<'_>,
) -> Result<Document<'m>, RpcError> {
    // Windows editors put a byte-order mark before the text.
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let error = match str::from_utf8(body).map(|text| Document::parse(text, max_depth)) {
        Ok(Ok(document)) => return Ok(document),
        Ok(Err(error)) => Ok(error),
        Err(not_text) => Err(not_text),
    };
    inbound.id = id_of_unreadable(body);
    Err(match error {
        Ok(ParseError::TooDeep) => {
            invalid(format!("the JSON is nested deeper than {max_depth} levels (`max_json_depth`)"))
        }
        Ok(ParseError::Syntax(why)) if inbound.id.is_some() => RpcError::invalid_params(format!(
            "a value cannot be read; a string must not hold half of a surrogate pair, such as a lone \\ud83d, and a number must be below 1e309: {why}"
        )),
        Ok(ParseError::Syntax(why)) => not_json(body, &why),
        Err(why) => not_json(body, &why),
    })
}

/// For a message that there is no memory to parse.
#[cold]
pub(crate) fn unread(body: &[u8], failure: Failure, inbound: &mut Inbound<'_>) -> Failure {
    inbound.id = id_of_unreadable(body);
    failure
}

/// Skipping a value checks less than reading it. So this finds the id of a request that has JSON's
/// grammar but cannot be read, and its client can then match the error to it.
#[cold]
fn id_of_unreadable(body: &[u8]) -> Option<Id> {
    struct IdOfRequest;

    impl<'de> Visitor<'de> for IdOfRequest {
        type Value = Option<Id>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a request")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Option<Id>, A::Error> {
            let (mut ids, mut has_method) = (Vec::new(), false);
            while let Some(key) = members.next_key::<String>()? {
                has_method |= key == "method";
                match &*key {
                    "id" => ids.push(members.next_value()?),
                    _ => _ = members.next_value::<IgnoredAny>()?,
                }
            }
            Ok(ids.pop().filter(|_| has_method && ids.is_empty()))
        }
    }

    let text = String::from_utf8_lossy(body);
    let mut reader = serde_json::Deserializer::from_str(&text);
    reader
        .deserialize_map(IdOfRequest)
        .ok()?
        .filter(|id| id.is_within_limit() && reader.end().is_ok())
}

fn not_json(body: &[u8], why: &dyn Display) -> RpcError {
    let message = match body {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
            "the body is UTF-16; save it as UTF-8".to_owned()
        }
        [] => "the body is empty; send one JSON-RPC message".to_owned(),
        _ => format!("the body is not valid JSON: {why}"),
    };
    RpcError::new(PARSE_ERROR, message)
}

fn invalid(message: impl Into<String>) -> RpcError {
    RpcError::new(INVALID_REQUEST, message)
}

pub(crate) struct Params<'m> {
    pub(crate) params: Option<Json<'m>>,
    pub(crate) meta: Option<Json<'m>>,
}

/// `None` for a client's response. It notes the id, method and name in `record` as soon as each is
/// known, so that errors carry them.
pub(crate) fn read<'m>(
    root: Json<'m>,
    inbound: &mut Inbound<'m>,
) -> Result<Option<Params<'m>>, RpcError> {
    match root.shape() {
        Shape::Object(_) => {}
        Shape::Array(_) => {
            return Err(invalid("batches are not supported; send one message per request"));
        }
        _ => return Err(invalid("a JSON-RPC message must be an object")),
    }
    let method = root.get("method");
    if method.is_none() && (root.get("result").is_some() || root.get("error").is_some()) {
        return Ok(None);
    }
    if let Some(id) = root.get("id") {
        inbound.id = Some(Id::read(id).ok_or_else(|| {
            invalid(format!(
                "`id` must be a string or an integer, of at most {} bytes",
                Id::MAX_BYTES
            ))
        })?);
    }
    if root.get("jsonrpc").and_then(Json::as_str) != Some("2.0") {
        return Err(invalid(r#"the message must have "jsonrpc": "2.0""#));
    }
    let method =
        method.and_then(Json::as_str).ok_or_else(|| invalid("`method` must be a string"))?;
    inbound.method = method.into();

    let params = object_at(Some(root), "params")?;
    let name = name_field(method).and_then(|field| params?.get(field)?.as_str());
    if let Some(long) = name.filter(|name| name.len() > MAX_NAME_BYTES) {
        let message = format!(
            "{} is longer than {MAX_NAME_BYTES} bytes, which no name or URI may be",
            quoted(long)
        );
        return Err(RpcError::invalid_params(message));
    }
    inbound.name = name.map(Into::into);

    // Of a repeated key, a proxy may have acted on the other value. One among the arguments is left
    // to the validator, whose error the model gets to read.
    let arguments = params.and_then(|params| params.get("arguments"));
    if let Some(repeat) = root.duplicates().find(|&at| !arguments.is_some_and(|a| a.encloses(at))) {
        let path = root.path_to(repeat);
        return Err(invalid(format!("the key at {} appears twice", quoted(&shorten(&path, 200)))));
    }
    Ok(Some(Params { params, meta: object_at(params, "_meta")? }))
}

/// The parameter that names what a method acts on.
pub(crate) fn name_field(method: &str) -> Option<&'static str> {
    match method {
        "tools/call" | "prompts/get" => Some("name"),
        "resources/read" => Some("uri"),
        _ => None,
    }
}
