//! What a list says about a definition, beside its name and schemas.

use std::time::Duration;

use crate::json::JsonWriter;
use crate::json::wire::{as_names, as_object};

/// Who may reuse a cached result.
///
/// ```
/// use litemcp::{prelude::*, protocol::CacheScope};
/// use std::time::Duration;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").list_cache(Duration::from_secs(60), CacheScope::Public);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CacheScope {
    /// Only the caller who got it.
    #[default]
    Private,
    /// Anyone, shared gateways included.
    Public,
}

as_names!(CacheScope { Private: "private", Public: "public" });

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cache {
    pub(crate) ttl: Duration,
    pub(crate) scope: CacheScope,
}

impl Cache {
    /// Adds the two members of a result.
    pub(crate) fn write(self, out: &mut JsonWriter) {
        // JavaScript clients refuse an integer that a double cannot hold.
        let ttl = u64::try_from(self.ttl.as_millis()).unwrap_or(u64::MAX).min((1 << 53) - 1);
        out.member("ttlMs", &ttl).member("cacheScope", &self.scope);
    }
}

/// What a tool says about its own behaviour, with the specification's defaults for what it leaves
/// unsaid. A resource or a prompt counts as read-only.
///
/// ```
/// use litemcp::prelude::*;
///
/// let builder = ServerBuilder::new("demo", "1.0.0").authorize(|call| {
///     if call.hints().is_read_only() { Ok(()) } else { Err(ToolError::forbidden("closed for writing")) }
/// });
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    pub(crate) read_only: Option<bool>,
    pub(crate) destructive: Option<bool>,
    pub(crate) idempotent: Option<bool>,
    pub(crate) open_world: Option<bool>,
}

as_object!(Hints {} optional {
    read_only: "readOnlyHint", destructive: "destructiveHint", idempotent: "idempotentHint", open_world: "openWorldHint"
});

impl Hints {
    /// Whether it changes nothing.
    pub fn is_read_only(&self) -> bool {
        self.read_only.unwrap_or(false)
    }

    /// Whether it may delete or overwrite. True unless it says otherwise or is read-only.
    pub fn is_destructive(&self) -> bool {
        !self.is_read_only() && self.destructive.unwrap_or(true)
    }

    /// Whether calling it twice does no more than calling it once, as a read-only one does.
    pub fn is_idempotent(&self) -> bool {
        self.is_read_only() || self.idempotent.unwrap_or(false)
    }

    /// Whether it reaches outside a closed domain, as a web search does. True unless it says otherwise.
    pub fn is_open_world(&self) -> bool {
        self.open_world.unwrap_or(true)
    }
}

/// An image that a host can show beside a server, tool, resource or prompt.
///
/// ```
/// use litemcp::protocol::Icon;
///
/// let icon = Icon::new("https://example.com/note.png").mime_type("image/png").size("48x48");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Icon {
    src: String,
    mime_type: Option<String>,
    sizes: Vec<String>,
    theme: Option<&'static str>,
}

as_object!(Icon { src: "src" } optional { mime_type: "mimeType", sizes: "sizes", theme: "theme" });

impl Icon {
    /// An icon at an `https:` or `data:` URI.
    pub fn new(src: impl Into<String>) -> Self {
        Self { src: src.into(), mime_type: None, sizes: Vec::new(), theme: None }
    }

    /// Its media type, where the URI does not tell.
    pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// Adds a size that it suits, such as `48x48` or `any`.
    pub fn size(mut self, size: impl Into<String>) -> Self {
        self.sizes.push(size.into());
        self
    }

    /// Marks it as made for a light background.
    pub fn light_theme(self) -> Self {
        Self { theme: Some("light"), ..self }
    }

    /// Marks it as made for a dark background.
    pub fn dark_theme(self) -> Self {
        Self { theme: Some("dark"), ..self }
    }
}
