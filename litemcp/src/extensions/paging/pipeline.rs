//! What happens to a page between its handler and the client.
//!
//! On a server with middleware, a page has a note in its `_meta` until the middleware has returned. There it
//! outlives a cache and the record of a task.

use std::any::Any;

use serde_json::{Map, Value, json};

use super::cursor::Digest;
use super::page::Page;
use super::request::PageRequest;
use super::{CURSOR, NEXT_CURSOR};
use crate::dispatch::Call;
use crate::dispatch::call::run::Adapter;
use crate::error::ToolError;
use crate::handler::{Output, PAGE_NOTE, Payload};
use crate::json::Serialized;
use crate::threads::lock;

/// The note of a text that has yet to be cut.
pub(super) const WHOLE_TEXT: &str = "whole text";

/// `note` is kept only where there is middleware.
pub(super) fn output_of(request: &PageRequest, page: &Page, note: Option<&str>) -> Output {
    let (structured, mut meta) = (Serialized::from_text(page.to_json()), Map::new());
    if request.has_middleware {
        let cursors = page.next.as_ref().zip(page.next_without_secret.as_ref());
        let swap = cursors.map(|(hidden, plain)| {
            json!([digest_of_items(&structured), hidden.to_string(), plain.to_string()])
        });
        meta.insert(PAGE_NOTE.to_owned(), swap.unwrap_or(note.into()));
    }
    Output::new(Payload::Tool { structured: Some(structured), content: Vec::new(), meta })
}

fn digest_of_items(page: &Serialized) -> Option<u32> {
    let mut digest = Digest::default();
    digest.add(page.document().ok()?.root().get("items")?);
    Some(digest.finish())
}

fn structured(output: &mut Output) -> Option<&mut Serialized> {
    if let Payload::Tool { structured, .. } = &mut output.payload {
        structured.as_mut()
    } else {
        None
    }
}

pub(super) struct Pages;

impl Adapter for Pages {
    fn argument(&self) -> &'static str {
        CURSOR
    }

    fn enter(&self, call: &Call<'_>) -> Box<dyn Any> {
        Box::new(PageRequest::of(call).enter())
    }

    fn conclude(
        &self,
        call: &Call<'_>,
        mut returned: Result<Output, ToolError>,
    ) -> Option<Result<Output, ToolError>> {
        let mut lookahead = lock(&PageRequest::of(call).lookahead);
        if lookahead.page.is_none() && lookahead.cursor.is_some() && returned.is_ok() {
            lookahead.page = returned.ok();
            return None;
        }
        let Some(mut page) = std::mem::take(&mut *lookahead).page else { return Some(returned) };
        // After a failure the cursor stays, and the next call finds out.
        let following = returned.as_mut().ok().and_then(structured);
        if following.is_some_and(|own| own.text() == Page::default().to_json())
            && let Some(json) = structured(&mut page)
            && let Some((items, _)) = json.text().rsplit_once(&format!(",\"{NEXT_CURSOR}\":"))
        {
            *json = Serialized::from_text(format!("{items}}}"));
        }
        Some(Ok(page))
    }

    fn deliver(&self, call: &Call<'_>, mut output: Output) -> Result<Output, ToolError> {
        let Some(note) = output.meta_mut().and_then(|meta| meta.remove(PAGE_NOTE)) else {
            return Ok(output);
        };
        if note == WHOLE_TEXT {
            let mut value = output.structured().unwrap_or_default();
            let texts = value["items"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let page = Page::of_text(PageRequest::of(call), &texts.collect::<String>())?;
            let mut page: Map<String, Value> = serde_json::from_str(&page.to_json())?;
            value.as_object_mut().into_iter().for_each(|members| members.append(&mut page));
            return output.set_structured(&value).map(|()| output);
        }
        if output.page_texts.is_some() {
            output.set_structured(&output.structured())?;
        }
        if let (Some(json), Some(hidden), Some(plain)) =
            (structured(&mut output), note[1].as_str(), note[2].as_str())
            && json!(digest_of_items(json)) == note[0]
        {
            *json = Serialized::from_text(json.text().replace(hidden, plain));
        }
        Ok(output)
    }
}
