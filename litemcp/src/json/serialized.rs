//! A Rust value as the JSON text that will be sent.

use serde::Serialize;

use super::{Document, MAX_DEPTH, ParseError};

#[derive(Debug)]
pub(crate) struct Serialized {
    text: String,
}

impl Serialized {
    pub(crate) fn of(value: &impl Serialize) -> serde_json::Result<Self> {
        Ok(Self { text: serde_json::to_string(value)? })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn document(&self) -> Result<Document<'_>, ParseError> {
        Document::parse(&self.text, MAX_DEPTH)
    }
}
