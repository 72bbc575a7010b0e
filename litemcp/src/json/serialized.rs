//! A Rust value as the JSON text that will be sent.

use std::borrow::Cow;

use serde::Serialize;
use serde::ser::Error;

use super::recorder::Recorder;
use super::spares::TEXTS;
use super::{Document, MAX_DEPTH, ParseError, finite};

/// The text is the document's store of strings. Without nodes, it has yet to be parsed.
#[derive(Clone, Debug)]
pub(crate) struct Serialized(Document<'static>);

impl Serialized {
    pub(crate) fn of(value: &impl Serialize) -> serde_json::Result<Self> {
        let recorded = Recorder::of(value)?;
        // Without a `null` in the text, no number can have been lost.
        if recorded.has_null {
            finite::check(value).map_err(serde_json::Error::custom)?;
        }
        Ok(Self(recorded.finish()))
    }

    /// Text that was serialized before, and stored.
    pub(crate) fn from_text(text: String) -> Self {
        Self(Document { copied: text, ..Document::default() })
    }

    pub(crate) fn into_text(mut self) -> String {
        std::mem::take(&mut self.0.copied)
    }

    pub(crate) fn text(&self) -> &str {
        &self.0.copied
    }

    pub(crate) fn document(&self) -> Result<Cow<'_, Document<'_>>, ParseError> {
        if self.0.nodes.is_empty() {
            return Document::parse(self.text(), MAX_DEPTH).map(Cow::Owned);
        }
        Ok(Cow::Borrowed(&self.0))
    }
}

impl Drop for Serialized {
    fn drop(&mut self) {
        TEXTS.offer(&mut std::mem::take(&mut self.0.copied).into_bytes());
    }
}
