//! The result of a call, as middleware and the pipeline see it.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value};

use super::Kind;
use crate::error::ToolError;
use crate::json::Serialized;
use crate::protocol::{Content, Message, ResourceContents};

/// A handler's result, with its Rust type left behind, for [middleware](crate::ServerBuilder::around).
///
/// ```
/// use litemcp::prelude::*;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").around(|call, next| {
///     let mut output = next.run(call)?;
///     if let Some(mut value) = output.structured().filter(|value| value["email"].is_string()) {
///         value["email"] = json!("hidden@example.com");
///         output.set_structured(&value)?;
///     }
///     output.texts_mut().for_each(|text| *text = text.replace("secret", "******"));
///     Ok(output)
/// });
/// ```
#[derive(Clone)]
pub struct Output {
    pub(crate) payload: Payload,
    /// Present while middleware has a page.
    pub(crate) page: Option<Box<OpenPage>>,
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.payload.fmt(f)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OpenPage {
    /// Whether its one item is a text that has yet to be cut.
    pub(crate) is_whole_text: bool,
    /// Its items, once they have been lent as texts. They then count in the place of the structured ones.
    pub(crate) texts: Option<Vec<String>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Payload {
    Tool {
        structured: Option<Serialized>,
        content: Vec<Content>,
        meta: Map<String, Value>,
    },
    /// The media type is the one to use if neither the contents nor the resource name one.
    Resource(Vec<ResourceContents>, Option<&'static str>),
    Prompt(Vec<Message>),
}

impl Output {
    /// A copy of the data that a tool has returned, before any wrapping in `result`.
    pub fn structured(&self) -> Option<Value> {
        let Payload::Tool { structured, .. } = &self.payload else { return None };
        let mut value = structured.as_ref()?.document().ok()?.root().to_value();
        let texts = self.page.as_ref().and_then(|page| page.texts.as_ref());
        if let Some((texts, items)) = texts.zip(value.get_mut("items")) {
            *items = Value::Array(texts.iter().cloned().map(Value::String).collect());
        }
        Some(value)
    }

    /// Replaces a tool's data, and with it the copy that is sent as text.
    pub fn set_structured(&mut self, value: &impl Serialize) -> Result<(), ToolError> {
        let Payload::Tool { structured, .. } = &mut self.payload else {
            return Err(ToolError::opaque(format!("a {} has no structured value", self.kind())));
        };
        *structured = Some(Serialized::of(value)?);
        self.page.iter_mut().for_each(|page| page.texts = None);
        Ok(())
    }

    /// A tool's content blocks, without the copy of its data.
    pub fn content_mut(&mut self) -> Option<&mut Vec<Content>> {
        if let Payload::Tool { content, .. } = &mut self.payload { Some(content) } else { None }
    }

    /// The `_meta` that a tool has returned for its view.
    pub fn meta_mut(&mut self) -> Option<&mut Map<String, Value>> {
        if let Payload::Tool { meta, .. } = &mut self.payload { Some(meta) } else { None }
    }

    /// The parts of a resource.
    pub fn parts_mut(&mut self) -> Option<&mut Vec<ResourceContents>> {
        if let Payload::Resource(parts, _) = &mut self.payload { Some(parts) } else { None }
    }

    /// The messages of a prompt.
    pub fn messages_mut(&mut self) -> Option<&mut Vec<Message>> {
        if let Payload::Prompt(messages) = &mut self.payload { Some(messages) } else { None }
    }

    /// The text of each block, part or message that has one, and the items of a page if they are texts.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let items =
            self.page.as_ref().and_then(|_| self.structured()?.get_mut("items").map(Value::take));
        if let Some((page, items)) = self.page.as_mut().zip(items) {
            page.texts = serde_json::from_value(items).ok();
        }
        let texts: Vec<_> = match &mut self.payload {
            Payload::Tool { content, .. } => content.iter_mut().map(Content::text_mut).collect(),
            Payload::Resource(parts, _) => parts.iter_mut().map(|one| one.text.as_mut()).collect(),
            Payload::Prompt(all) => all.iter_mut().map(|one| one.content.text_mut()).collect(),
        };
        self.page
            .iter_mut()
            .flat_map(|page| page.texts.iter_mut().flatten())
            .chain(texts.into_iter().flatten())
    }

    pub(crate) fn new(payload: Payload) -> Self {
        Self { payload, page: None }
    }

    pub(crate) fn kind(&self) -> Kind {
        match self.payload {
            Payload::Tool { .. } => Kind::Tool,
            Payload::Resource(..) => Kind::Resource,
            Payload::Prompt(_) => Kind::Prompt,
        }
    }

    pub(crate) fn of_data(
        value: &impl Serialize,
        content: Vec<Content>,
    ) -> Result<Self, ToolError> {
        Self::of_serialized(Serialized::of(value), content)
    }

    /// The part that is the same for each type.
    #[inline(never)]
    fn of_serialized(
        value: serde_json::Result<Serialized>,
        content: Vec<Content>,
    ) -> Result<Self, ToolError> {
        let structured = Some(value?);
        Ok(Self::new(Payload::Tool { structured, content, meta: Map::new() }))
    }

    pub(crate) fn with_meta(mut self, more: Map<String, Value>) -> Self {
        if let Some(meta) = self.meta_mut() {
            meta.extend(more);
        }
        self
    }

    /// The bytes of its text and data, with a structured value counted once.
    pub(crate) fn size(&self) -> usize {
        match &self.payload {
            Payload::Tool { content, .. } => {
                self.structured_size() + content.iter().map(Content::size).sum::<usize>()
            }
            Payload::Resource(parts, _) => parts.iter().map(ResourceContents::size).sum(),
            Payload::Prompt(messages) => messages.iter().map(|one| one.content.size()).sum(),
        }
    }

    pub(crate) fn structured_size(&self) -> usize {
        match &self.payload {
            Payload::Tool { structured: Some(structured), .. } => structured.text().len(),
            _ => 0,
        }
    }

    pub(crate) fn json_resource(value: &impl Serialize) -> Result<Self, ToolError> {
        let contents = ResourceContents::text(Serialized::of(value)?.into_text());
        Ok(Self::new(Payload::Resource(vec![contents], Some("application/json"))))
    }
}
