//! Content blocks.

use std::time::SystemTime;

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value, json};

use super::{ResourceContents, ResourceLink, Revision, Role};
use crate::error::ToolError;
use crate::json::wire::member;
use crate::json::{JsonWriter, to_text};
use crate::text::base64;
use crate::text::date::iso_8601;

/// One block of a tool's result or of a prompt's message. Strings convert into it.
///
/// ```
/// use litemcp::prelude::*;
///
/// let chart = Content::image(b"GIF89a", "image/gif");
/// assert_eq!(json!(chart), json!({"type": "image", "data": "R0lGODlh", "mimeType": "image/gif"}));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    block: Block,
    /// `annotations`, `_meta`, and whatever else it was read with.
    extras: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Block {
    Text { text: String },
    Image(Media),
    Audio(Media),
    ResourceLink(ResourceLink),
    Resource { resource: ResourceContents },
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Media {
    data: String,
    mime_type: String,
    /// Whether `data` is known to need no escape. One that was read may hold anything.
    is_plain: bool,
}

impl Media {
    fn new(bytes: &[u8], mime_type: String) -> Self {
        Self { data: base64::encode(bytes), mime_type, is_plain: true }
    }
}

impl Block {
    fn members(&self) -> &'static [&'static str] {
        match self {
            Self::Text { .. } => &["text"],
            Self::Image(_) | Self::Audio(_) => &["data", "mimeType"],
            Self::ResourceLink(_) => &["uri", "name", "title", "description", "mimeType", "size"],
            Self::Resource { .. } => &["resource"],
        }
    }
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(None)?;
        let mut put = |key: &str, text: &str| object.serialize_entry(key, text);
        match &self.block {
            Block::Text { text } => put("type", "text").and_then(|()| put("text", text))?,
            Block::Image(media) | Block::Audio(media) => {
                let Media { data, mime_type, .. } = media;
                put("type", if matches!(self.block, Block::Image(_)) { "image" } else { "audio" })?;
                put("data", data).and_then(|()| put("mimeType", mime_type))?;
            }
            Block::ResourceLink(link) => {
                put("type", "resource_link")?;
                put("uri", &link.uri).and_then(|()| put("name", &link.name))?;
                for (key, text) in link.details() {
                    put(key, text)?;
                }
                link.size.iter().try_for_each(|size| object.serialize_entry("size", size))?;
            }
            Block::Resource { resource } => {
                put("type", "resource")
                    .and_then(|()| object.serialize_entry("resource", resource))?;
            }
        }
        self.extras.iter().try_for_each(|(key, value)| object.serialize_entry(key, value))?;
        object.end()
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let object = Map::deserialize(input)?;
        let text = |key| member::<String, D::Error>(&object, key);
        let media = || {
            let data = text("data")?;
            let is_plain =
                data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
            Ok(Media { data, mime_type: text("mimeType")?, is_plain })
        };
        let block = match &*text("type")? {
            "text" => Block::Text { text: text("text")? },
            "image" => Block::Image(media()?),
            "audio" => Block::Audio(media()?),
            "resource_link" => {
                Block::ResourceLink(Deserialize::deserialize(&object).map_err(de::Error::custom)?)
            }
            "resource" => Block::Resource { resource: member(&object, "resource")? },
            other => return Err(de::Error::custom(format!("no content has the type `{other}`"))),
        };
        let own = block.members();
        let is_extra = |(key, _): &(String, Value)| key != "type" && !own.contains(&&**key);
        Ok(Self { block, extras: object.into_iter().filter(is_extra).collect() })
    }
}

impl Content {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::of(Block::Text { text: text.into() })
    }

    /// An image, from the bytes of its file.
    pub fn image(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::of(Block::Image(Media::new(bytes.as_ref(), mime_type.into())))
    }

    /// A sound, from the bytes of its file.
    pub fn audio(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::of(Block::Audio(Media::new(bytes.as_ref(), mime_type.into())))
    }

    /// A pointer to a resource that the client may read.
    pub fn link(link: ResourceLink) -> Self {
        Self::of(Block::ResourceLink(link))
    }

    /// A resource with its contents.
    pub fn embedded(uri: impl Into<String>, contents: ResourceContents) -> Self {
        Self::of(Block::Resource { resource: contents.at(uri.into()) })
    }

    fn of(block: Block) -> Self {
        Self { block, extras: Map::new() }
    }

    /// Says whom it is for. A host may then keep it from the other.
    #[must_use]
    pub fn with_audience(self, audience: impl IntoIterator<Item = Role>) -> Self {
        self.with_extra(
            "annotations",
            "audience",
            audience.into_iter().map(|role| json!(role)).collect(),
        )
    }

    /// Says how much it matters, from 0 for optional to 1 for required. Other numbers count as the nearer of those.
    #[must_use]
    pub fn with_priority(self, priority: f64) -> Self {
        self.with_extra(
            "annotations",
            "priority",
            if priority > 0.0 { priority.min(1.0) } else { 0.0 }.into(),
        )
    }

    /// Says when what it shows was last changed.
    #[must_use]
    pub fn with_last_modified(self, time: SystemTime) -> Self {
        let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.with_extra(
            "annotations",
            "lastModified",
            iso_8601(since.as_millis().try_into().unwrap_or(u64::MAX)).into(),
        )
    }

    /// Adds an entry to its `_meta`.
    #[must_use]
    pub fn with_meta(self, key: impl AsRef<str>, value: impl Into<Value>) -> Self {
        self.with_extra("_meta", key.as_ref(), value.into())
    }

    fn with_extra(mut self, member: &str, key: &str, value: Value) -> Self {
        match self.extras.entry(member).or_insert(Value::Null) {
            Value::Object(entries) => _ = entries.insert(key.to_owned(), value),
            other => *other = json!({key: value}),
        }
        self
    }

    /// Its `audience`, `priority` and `lastModified`, as they are sent; or `null`.
    pub fn annotations(&self) -> &Value {
        self.extras.get("annotations").unwrap_or(&Value::Null)
    }

    /// Its `_meta`, or `null`.
    pub fn meta(&self) -> &Value {
        self.extras.get("_meta").unwrap_or(&Value::Null)
    }

    /// The text, if this is a text block.
    pub fn as_text(&self) -> Option<&str> {
        match &self.block {
            Block::Text { text } => Some(text),
            _ => None,
        }
    }

    /// The link, if this is one.
    pub fn as_link(&self) -> Option<&ResourceLink> {
        match &self.block {
            Block::ResourceLink(link) => Some(link),
            _ => None,
        }
    }

    /// Writes what `Serialize` would, but is quicker at a long text.
    pub(crate) fn write(&self, out: &mut JsonWriter) {
        let (kind, data, mime_type) = match &self.block {
            Block::Text { text } => ("text", text, None),
            Block::Image(media) if media.is_plain => ("image", &media.data, Some(&media.mime_type)),
            Block::Audio(media) if media.is_plain => ("audio", &media.data, Some(&media.mime_type)),
            _ => {
                out.value(self);
                return;
            }
        };
        out.object(|block| {
            block.key("type").string(kind);
            match mime_type {
                Some(mime_type) => block.key("data").base64(data).key("mimeType").string(mime_type),
                None => block.key("text").string(data),
            };
            self.extras.iter().for_each(|(key, value)| _ = block.escaped_key(key).value(value));
        });
    }

    pub(crate) fn text_mut(&mut self) -> Option<&mut String> {
        match &mut self.block {
            Block::Text { text } => Some(text),
            Block::Resource { resource } => resource.text.as_mut(),
            _ => None,
        }
    }

    /// The bytes of its text or data.
    pub(crate) fn size(&self) -> usize {
        match &self.block {
            Block::Text { text } => text.len(),
            Block::Image(media) | Block::Audio(media) => media.data.len(),
            Block::ResourceLink(link) => to_text(link).len(),
            Block::Resource { resource } => resource.size(),
        }
    }

    /// Replaces the block by text if the revision has no block of its type.
    pub(crate) fn adapt_to(&mut self, revision: Revision) {
        let text = match &self.block {
            Block::ResourceLink(link) if revision.is_before(Revision::June2025) => {
                link_as_text(&link.name, &link.uri, link.details().map(|(_, text)| text))
            }
            Block::Audio(_) if revision.is_before(Revision::March2025) => NO_AUDIO.to_owned(),
            _ => return,
        };
        self.block = Block::Text { text };
    }

    /// Writes the blocks of an error from the JSON that they are kept as, so that no server has to link a reader of blocks.
    pub(crate) fn write_kept(blocks: &[Value], revision: Revision, list: &mut JsonWriter) {
        for block in blocks {
            let text = |key| block[key].as_str();
            match (text("type"), text("name").zip(text("uri"))) {
                (Some("audio"), _) if revision.is_before(Revision::March2025) => {
                    list.value(&Content::text(NO_AUDIO))
                }
                (Some("resource_link"), Some((name, uri)))
                    if revision.is_before(Revision::June2025) =>
                {
                    let details = ["title", "description", "mimeType"].into_iter().filter_map(text);
                    list.value(&Content::text(link_as_text(name, uri, details)))
                }
                _ => list.value(block),
            };
        }
    }
}

const NO_AUDIO: &str = "An audio clip was left out, since MCP 2024-11-05 cannot carry one.";

fn link_as_text<'t>(name: &str, uri: &str, details: impl Iterator<Item = &'t str>) -> String {
    details.fold(format!("{name}: {uri}"), |text, line| text + "\n" + line)
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

/// Content blocks of a failed call.
impl ToolError {
    /// Gives it blocks to send after its message, such as the output of a command that has failed. They replace any earlier ones.
    ///
    /// ```
    /// use litemcp::prelude::*;
    ///
    /// let error = ToolError::from("2 tests failed").with_content([Content::text("test a ... FAILED")]);
    /// assert_eq!(error.content()[0].as_text(), Some("test a ... FAILED"));
    /// ```
    pub fn with_content(mut self, blocks: impl IntoIterator<Item = Content>) -> Self {
        *self.blocks_mut() = blocks.into_iter().map(|block| json!(block)).collect();
        self
    }

    /// A copy of those blocks.
    pub fn content(&self) -> Vec<Content> {
        self.blocks().iter().filter_map(|block| Content::deserialize(block).ok()).collect()
    }
}
