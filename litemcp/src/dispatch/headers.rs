//! Holds the `Mcp-*` headers to the body, since a gateway may have acted on the headers alone.

use std::borrow::Cow;

use super::inbound::Inbound;
use crate::catalog::Entry;
use crate::json::{Document, Json, Shape};
use crate::jsonrpc::{HEADER_MISMATCH, RpcError};
use crate::text::{base64, quoted};

pub(crate) fn check_standard(inbound: &Inbound<'_>) -> Result<(), RpcError> {
    let required = inbound.negotiated.strict && inbound.id.is_some();
    check(inbound, "Mcp-Method", required, &|sent| sent == inbound.method)?;
    inbound.name.as_ref().map_or(Ok(()), |name| check_name(inbound, name))
}

/// `name` is what the method acts on.
pub(crate) fn check_name(inbound: &Inbound<'_>, name: &str) -> Result<(), RpcError> {
    let required = inbound.negotiated.strict && inbound.id.is_some();
    check(inbound, "Mcp-Name", required, &|sent| decode(sent).is_some_and(|sent| sent == name))
}

pub(crate) fn check_mirrors(
    inbound: &Inbound<'_>,
    entry: &Entry,
    arguments: Json<'_>,
) -> Result<(), RpcError> {
    entry.input.schema.mirrors.iter().try_for_each(|mirror| {
        let value = mirror.path.iter().try_fold(arguments, |object, key| object.field(key));
        // What cannot go in a header is the validator's to report.
        let is_scalar =
            value.is_some_and(|v| !matches!(v.shape(), Shape::Array(_) | Shape::Object(_)));
        check(inbound, &mirror.header, inbound.negotiated.strict && is_scalar, &|sent| {
            decode(sent).zip(value).is_some_and(|(sent, value)| is_text_of(&sent, value))
        })
    })
}

fn check(
    inbound: &Inbound<'_>,
    name: &str,
    required: bool,
    agrees: &dyn Fn(&str) -> bool,
) -> Result<(), RpcError> {
    let Some(head) = &inbound.sender.head else { return Ok(()) };
    let mut present = false;
    for sent in head.values(name) {
        // A proxy joins the copies of a header with commas, with or without a space.
        if !agrees(sent) && ![", ", ","].into_iter().any(|comma| sent.split(comma).all(agrees)) {
            let message =
                format!("the {name} header is {}, which disagrees with the body", quoted(sent));
            return Err(RpcError::new(HEADER_MISMATCH, message));
        }
        present = true;
    }
    if required && !present {
        return Err(RpcError::new(HEADER_MISMATCH, format!("the {name} header is missing")));
    }
    Ok(())
}

/// Text that a header cannot carry comes as `=?base64?..?=`.
fn decode(sent: &str) -> Option<Cow<'_, str>> {
    match sent.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(base64::decode(encoded)?).ok().map(Cow::Owned),
        None => sent.is_ascii().then_some(Cow::Borrowed(sent)),
    }
}

fn is_text_of(sent: &str, value: Json<'_>) -> bool {
    match value.shape() {
        Shape::String(text) => sent == text,
        Shape::Bool(value) => sent.parse() == Ok(value),
        Shape::Number(number) => Document::parse(sent, 0)
            .is_ok_and(|sent| matches!(sent.root().shape(), Shape::Number(sent) if sent.compare(number).is_eq())),
        _ => false,
    }
}
