//! Finds the id of a message that cannot be parsed, so that its client can match the error to it.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::jsonrpc::Id;

/// How much of a message's end is searched for its id, where some clients put it.
const TAIL_BYTES: usize = 4 << 10;

#[derive(Default)]
pub(crate) struct Skimmed {
    id: Option<Id>,
    id_count: usize,
    has_method: bool,
    has_outcome: bool,
    /// Whether all of the message has JSON's grammar. Skipping a value checks less than reading it.
    has_json_grammar: bool,
}

impl Skimmed {
    /// Reads members from the start up to the first mistake. If the id is not among them, it reads the
    /// members at the end. A message over `max_bytes` may have had its middle cut out.
    #[cold]
    pub(crate) fn of(message: &[u8], max_bytes: usize) -> Self {
        let is_comma = |byte: &u8| *byte == b',';
        // Ending at a comma cuts no number short.
        let start = match message.get(..=max_bytes) {
            Some(start) => &start[..start.iter().rposition(is_comma).unwrap_or(0)],
            None => message,
        };
        let mut skimmed = Self::default();
        skimmed.has_json_grammar = skimmed.read(start);
        if skimmed.id_count == 0 {
            let tail = &message[message.len().saturating_sub(TAIL_BYTES)..];
            let rests =
                (0..tail.len()).rev().filter(|&at| is_comma(&tail[at])).map(|at| &tail[at + 1..]);
            let from_an_id = rests.filter(|rest| rest.trim_ascii_start().starts_with(br#""id""#));
            // Only in the outermost object is the rest a list of members and one closing brace.
            let mut objects = from_an_id.take(4).map(|rest| [b"{", rest].concat());
            objects
                .find(|object| Self::default().read(object))
                .inspect(|end| _ = skimmed.read(end));
        }
        skimmed
    }

    /// Says whether `text` is one whole object.
    fn read(&mut self, text: &[u8]) -> bool {
        let text = String::from_utf8_lossy(text);
        let mut reader = serde_json::Deserializer::from_str(&text);
        reader.deserialize_map(self).is_ok() && reader.end().is_ok()
    }

    pub(crate) fn id(&self) -> Option<&Id> {
        self.id.as_ref().filter(|id| self.id_count == 1 && id.is_within_limit())
    }

    pub(crate) fn is_response(&self) -> bool {
        self.has_outcome && !self.has_method
    }

    pub(crate) fn is_well_formed_request(&self) -> bool {
        self.has_json_grammar && self.has_method && self.id().is_some()
    }
}

impl<'de> Visitor<'de> for &mut Skimmed {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            self.has_method |= key == "method";
            self.has_outcome |= key == "result" || key == "error";
            if key == "id" {
                self.id_count += 1;
                self.id = Some(members.next_value()?);
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
