//! Reads the JSON-RPC envelope.

use std::fmt::Display;

use super::inbound::Inbound;
use super::memory;
use super::skim::Skimmed;
use crate::error::Failure;
use crate::json::{Document, Json, ParseError, Shape};
use crate::jsonrpc::{INVALID_REQUEST, Id, PARSE_ERROR, RpcError, object_at};
use crate::text::{quoted, shorten};
use crate::threads::Claim;

/// Of a tool, a prompt or a URI.
pub(crate) const MAX_NAME_BYTES: usize = 8 << 10;

/// A message that cannot be parsed, and what a lenient second look has found in it.
pub(crate) struct Unreadable {
    pub(crate) failure: Failure,
    pub(crate) skimmed: Skimmed,
}

/// `max_bytes` is for a transport that has not refused a longer message itself.
pub(crate) fn parse<'m>(
    body: &'m [u8],
    (max_bytes, max_depth): (usize, usize),
    claim: &Claim,
) -> Result<Document<'m>, Unreadable> {
    // Windows editors put a byte-order mark before the text.
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let unreadable = |failure| Unreadable { failure, skimmed: Skimmed::of(body, max_bytes) };
    if body.len() > max_bytes {
        let why = format!("a line can have {max_bytes} bytes at most (`max_body_bytes`)");
        return Err(unreadable(invalid(why).into()));
    }
    memory::reserve(claim, Document::bytes_to_parse(body)).map_err(unreadable)?;
    let text = str::from_utf8(body).map_err(|why| unreadable(not_json(body, &why).into()))?;
    Document::parse(text, max_depth).map_err(|error| {
        let skimmed = Skimmed::of(body, max_bytes);
        let error = match error {
            ParseError::TooDeep => invalid(format!("the JSON is nested deeper than {max_depth} levels (`max_json_depth`)")),
            ParseError::Syntax(why) if skimmed.is_well_formed_request() => RpcError::invalid_params(format!(
                "a value cannot be read; a string must not hold half of a surrogate pair, such as a lone \\ud83d, and a number must be below 1e309: {why}"
            )),
            ParseError::Syntax(why) => not_json(body, &why),
        };
        Unreadable { failure: error.into(), skimmed }
    })
}

#[cold]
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
