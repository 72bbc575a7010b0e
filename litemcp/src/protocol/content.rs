//! What handlers send back beside plain data: messages, links and resource contents.

use serde_json::{Map, Value};

use super::Content;
use crate::json::JsonWriter;
use crate::json::wire::{as_names, as_object};
use crate::text::base64;

/// A tool's structured result, with content blocks beside it.
///
/// ```
/// use litemcp::prelude::*;
///
/// let result = WithContent::new(json!({"points": 3}), [Content::image(b"GIF89a", "image/gif")]);
/// assert_eq!(result.content().len(), 1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WithContent<T> {
    pub(crate) value: T,
    pub(crate) content: Vec<Content>,
}

impl<T> WithContent<T> {
    /// `value` is sent as if the tool had returned it alone; the blocks follow its text.
    pub fn new(value: T, content: impl IntoIterator<Item = Content>) -> Self {
        Self { value, content: content.into_iter().collect() }
    }

    /// The structured value.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// The blocks beside it.
    pub fn content(&self) -> &[Content] {
        &self.content
    }
}

/// Any result of a tool, with `_meta` beside it. A host hands that to the tool's [`View`](super::View),
/// and not to the model.
///
/// ```
/// use litemcp::prelude::*;
///
/// let result = WithMeta::new("3 shops").meta("shops/outline", json!([[0, 0], [4, 2]]));
/// assert_eq!((*result.value(), result.get("shops/outline").is_some()), ("3 shops", true));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct WithMeta<T> {
    pub(crate) value: T,
    pub(crate) meta: Map<String, Value>,
}

impl<T> WithMeta<T> {
    /// `value` is sent as if the tool had returned it alone.
    pub fn new(value: T) -> Self {
        Self { value, meta: Map::new() }
    }

    /// Adds an entry to the `_meta`.
    pub fn meta(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
        self.meta.insert(key.into(), value.into());
        self
    }

    /// The result itself.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// An entry of the `_meta`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.meta.get(key)
    }
}

/// One turn of a prompt.
///
/// ```
/// use litemcp::prelude::*;
///
/// let opening = vec![Message::user("Review my code."), Message::assistant("Paste it here.")];
/// assert!(opening[0].is_from_user());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    role: Role,
    pub(crate) content: Content,
}

/// One of the two sides of a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The person.
    User,
    /// The model.
    Assistant,
}

as_object!(Message { role: "role", content: "content" } optional {} local {});
as_names!(readable Role { User: "user", Assistant: "assistant" });

impl Message {
    /// A turn of the user.
    pub fn user(content: impl Into<Content>) -> Self {
        Self { role: Role::User, content: content.into() }
    }

    /// A turn of the model.
    pub fn assistant(content: impl Into<Content>) -> Self {
        Self { role: Role::Assistant, content: content.into() }
    }

    /// Whether the turn is the user's, and not the model's.
    pub fn is_from_user(&self) -> bool {
        self.role == Role::User
    }

    /// What is said.
    pub fn content(&self) -> &Content {
        &self.content
    }
}

/// The contents of a resource, for a handler that knows their media type only when it runs.
///
/// ```
/// use litemcp::prelude::*;
///
/// let page = ResourceContents::text("# Hello").with_mime_type("text/markdown");
/// assert_eq!(page.as_text(), Some("# Hello"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ResourceContents {
    pub(crate) uri: String,
    pub(crate) mime_type: Option<String>,
    pub(crate) text: Option<String>,
    blob: Option<String>,
    pub(crate) meta: Option<Value>,
    keeps_uri: KeepsUri,
}

as_object!(ResourceContents { uri: "uri" }
    optional { mime_type: "mimeType", text: "text", blob: "blob", meta: "_meta" }
    local { keeps_uri });

/// Contents that were read from elsewhere have a URI too, which must not be passed on. It is not
/// sent, and so counts in no comparison.
#[derive(Clone, Copy, Debug, Default, Eq)]
struct KeepsUri(bool);

impl PartialEq for KeepsUri {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl ResourceContents {
    /// Text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Some(text.into()), None)
    }

    /// Binary data.
    pub fn bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self::new(None, Some(base64::encode(bytes.as_ref())))
    }

    fn new(text: Option<String>, blob: Option<String>) -> Self {
        Self {
            uri: String::new(),
            mime_type: None,
            text,
            blob,
            meta: None,
            keeps_uri: KeepsUri(false),
        }
    }

    /// Writes what `Serialize` would, but is quicker at a long text.
    pub(crate) fn write(&self, out: &mut JsonWriter) {
        out.object(|part| {
            part.key("uri")
                .string(&self.uri)
                .optional_string("mimeType", self.mime_type.as_deref());
            part.optional_string("text", self.text.as_deref())
                .optional_string("blob", self.blob.as_deref());
            part.optional("_meta", self.meta.as_ref());
        });
    }

    pub(super) fn at(self, uri: String) -> Self {
        Self { uri, ..self }
    }

    /// A URI of its own, such as that of a file in the folder that was read.
    pub fn with_uri(self, uri: impl Into<String>) -> Self {
        Self { uri: uri.into(), keeps_uri: KeepsUri(true), ..self }
    }

    /// Its URI. Until it is sent, that is empty unless it has one of its own.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// Fills in what it has left to the resource that was read.
    pub(crate) fn label(&mut self, uri: &str, media_type: Option<&str>) {
        if !self.keeps_uri.0 {
            uri.clone_into(&mut self.uri);
        }
        let plain = if self.text.is_some() { "text/plain" } else { "application/octet-stream" };
        self.mime_type.get_or_insert_with(|| media_type.unwrap_or(plain).to_owned());
    }

    /// Its media type, in place of the one that the resource declares.
    pub fn with_mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// Its media type, which contents that were read always have.
    pub fn mime_type(&self) -> Option<&str> {
        self.mime_type.as_deref()
    }

    /// The text, unless the contents are binary.
    pub fn as_text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// The data, unless the contents are text.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        base64::decode(self.blob.as_deref()?)
    }

    pub(crate) fn size(&self) -> usize {
        self.text.as_ref().or(self.blob.as_ref()).map_or(0, String::len)
    }
}

/// Names a resource, in a [link](Content::link) or in the list of a template's resources.
///
/// ```
/// use litemcp::prelude::*;
///
/// let link = Content::link(ResourceLink::new("notes://7", "Groceries").with_mime_type("text/markdown"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ResourceLink {
    pub(crate) uri: String,
    pub(super) name: String,
    pub(super) title: Option<String>,
    pub(super) description: Option<String>,
    pub(crate) mime_type: Option<String>,
    pub(super) size: Option<u64>,
}

as_object!(ResourceLink { uri: "uri", name: "name" }
    optional { title: "title", description: "description", mime_type: "mimeType", size: "size" }
    local {});

impl ResourceLink {
    /// The optional texts that it has, with their names in JSON.
    pub(super) fn details(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [
            ("title", &self.title),
            ("description", &self.description),
            ("mimeType", &self.mime_type),
        ];
        all.into_iter().filter_map(|(name, text)| Some((name, text.as_deref()?)))
    }

    /// The resource at `uri`. Put names into that with [`percent_encode`](super::percent_encode).
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            uri: uri.into(),
            name: name.into(),
            title: None,
            description: None,
            mime_type: None,
            size: None,
        }
    }

    /// A name for people.
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// What it holds.
    pub fn with_description(mut self, description: impl Into<String>) -> Self {
        self.description = Some(description.into());
        self
    }

    /// Its media type.
    pub fn with_mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// Its size in bytes.
    pub fn with_size(mut self, bytes: u64) -> Self {
        self.size = Some(bytes);
        self
    }

    /// Where the resource is.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// What it is called.
    pub fn name(&self) -> &str {
        &self.name
    }
}
