//! A Rust value as the JSON text that will be sent.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde::ser::Error;

use super::recorder::{Recorder, Recording};
use super::spares::TEXTS;
use super::{Document, MAX_DEPTH, ParseError, finite};

/// The text is the document's store of strings. Without nodes, it has yet to be parsed.
#[derive(Clone)]
pub(crate) struct Serialized(Document<'static>);

impl Serialized {
    pub(crate) fn of(value: &impl Serialize) -> serde_json::Result<Self> {
        Self::record(&|out| value.serialize(out), &|| finite::check(value))
    }

    /// The part that is the same for each type.
    #[inline(never)]
    fn record(
        write: &dyn Fn(&mut Recording<'_>) -> serde_json::Result<()>,
        check_finite: &dyn Fn() -> Result<(), finite::NotFinite>,
    ) -> serde_json::Result<Self> {
        let recorded = Recorder::of(write)?;
        // Without a `null` in the text, no number can have been lost.
        if recorded.has_null {
            check_finite().map_err(serde_json::Error::custom)?;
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

impl fmt::Debug for Serialized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl Drop for Serialized {
    fn drop(&mut self) {
        TEXTS.offer(&mut std::mem::take(&mut self.0.copied).into_bytes());
    }
}
