//! What happens to a page between its handler and the client.

use std::any::Any;

use serde_json::{Map, Value};

use super::page::Page;
use super::request::PageRequest;
use super::{CURSOR, NEXT_CURSOR};
use crate::dispatch::Call;
use crate::dispatch::call::run::Adapter;
use crate::error::ToolError;
use crate::handler::{OpenPage, Output, Payload};
use crate::json::Serialized;
use crate::threads::lock;

pub(super) fn output_of(request: &PageRequest, page: &Page, is_whole_text: bool) -> Output {
    let structured = Some(Serialized::from_text(page.to_json()));
    let payload = Payload::Tool { structured, content: Vec::new(), meta: Map::new() };
    let page = request.has_middleware.then(|| Box::new(OpenPage { is_whole_text, texts: None }));
    Output { payload, page }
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
        let is_changed = |page: &OpenPage| page.is_whole_text || page.texts.is_some();
        let Some(page) = output.page.as_deref().filter(|page| is_changed(page)) else {
            return Ok(output);
        };
        let mut value = output.structured().unwrap_or_default();
        if page.is_whole_text {
            let texts = value["items"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let page = Page::of_text(PageRequest::of(call), &texts.collect::<String>())?;
            let mut page: Map<String, Value> = serde_json::from_str(&page.to_json())?;
            value.as_object_mut().into_iter().for_each(|members| members.append(&mut page));
        }
        output.set_structured(&value).map(|()| output)
    }
}
