//! The list methods, page by page.
//!
//! A cursor is the key of the last item that was sent. It needs no memory, works on any replica,
//! and neither skips nor repeats an item when the list changes between pages.

use std::sync::Arc;

use crate::catalog::{Entry, Index};
use crate::dispatch::request::Request;
use crate::dispatch::status::CallStatus;
use crate::error::Failure;
use crate::json::JsonWriter;
use crate::jsonrpc::RpcError;
use crate::text::base64;

const CURSOR_PREFIX: &str = "v1.";

/// The tools, prompts or templates, under the name `member`.
pub(crate) fn entries(
    request: &Request<'_>,
    member: &'static str,
    index: &Index,
    out: &mut JsonWriter,
) -> Result<CallStatus, Failure> {
    let after = read_cursor(request)?;
    let rest = index.after(&after);
    let is_only_page = after.is_empty() && rest.len() <= request.dispatcher.settings.page_size;
    Ok(request.succeed(out, |result| {
        let whole = index.whole_list();
        if let Some(whole) =
            whole.filter(|_| is_only_page && !request.dispatcher.catalog.may_hide())
        {
            result.key(member).raw_line(whole);
        } else {
            let items =
                visible(rest, request).map(|entry| (entry.definition.key(), &*entry.listing));
            write_page(request, member, items, result);
        }
        request.write_list_cache(whole.is_none(), result);
    }))
}

/// The key after which the page starts; no key is empty.
pub(crate) fn read_cursor(request: &Request<'_>) -> Result<String, RpcError> {
    let Some(cursor) = request.param("cursor") else { return Ok(String::new()) };
    let bytes = cursor.as_str().and_then(|text| match text {
        "" => Some(Vec::new()),
        _ => base64::decode(text.strip_prefix(CURSOR_PREFIX)?),
    });
    let key = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
    key.ok_or_else(|| {
        RpcError::invalid_params("`cursor` must be the `nextCursor` of an earlier page")
    })
}

pub(crate) fn visible<'e>(
    entries: &'e [Arc<Entry>],
    request: &'e Request<'_>,
) -> impl Iterator<Item = &'e Arc<Entry>> {
    entries.iter().filter(|entry| request.lists(entry))
}

/// Each item is its key and its JSON.
pub(crate) fn write_page<'i>(
    request: &Request<'_>,
    member: &'static str,
    mut items: impl Iterator<Item = (&'i str, &'i str)>,
    result: &mut JsonWriter,
) {
    let mut last = "";
    result.key(member).array(|page| {
        for (key, json) in items.by_ref().take(request.dispatcher.settings.page_size) {
            page.raw(json);
            last = key;
        }
    });
    if items.next().is_some() {
        result.member("nextCursor", &[CURSOR_PREFIX, &base64::encode(last.as_bytes())].concat());
    }
}
