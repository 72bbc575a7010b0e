//! Fills a [`Document`] from the events of `serde_json`'s parser.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::cost::most_nodes;
use super::document::{Document, Node, Nodes, Span};
use super::{Entries, Position};

/// The deepest nesting that any setting allows. Recursion this deep still fits a thread's stack.
pub(crate) const MAX_DEPTH: usize = 256;

/// Under `arbitrary_precision`, `serde_json` presents a number as a map with this one key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

/// For a text of this length, the nodes are counted first, so that their list never has to double.
const EXACT_FROM: usize = 256 << 10;

const TOO_LARGE: &str = "the text is larger than 4 GiB";

/// Why a text did not become a document.
#[derive(Debug)]
pub(crate) enum ParseError {
    Syntax(serde_json::Error),
    TooDeep,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(error) => error.fmt(f),
            Self::TooDeep => f.write_str("it is nested too deeply"),
        }
    }
}

impl<'s> Document<'s> {
    pub(crate) fn parse(source: &'s str, max_depth: usize) -> Result<Self, ParseError> {
        let mut parser = serde_json::Deserializer::from_str(source);
        parser.disable_recursion_limit();
        let document = Builder::new(source, max_depth).build(&mut parser)?;
        parser.end().map_err(ParseError::Syntax)?;
        Ok(document)
    }

    /// The document holds copies of the value's strings.
    pub(crate) fn from_value(value: &Value) -> Result<Self, ParseError> {
        Builder::new("", MAX_DEPTH).build(value)
    }

    /// The document `{}`.
    pub(crate) fn empty_object() -> Self {
        let mut document = Builder::new("", 0).document;
        document.nodes.push(Node::Object { len: 0, end: 1 });
        document
    }

    /// Notes a repeated key of the object at `slot`, if it has one.
    pub(super) fn find_duplicate(&mut self, slot: u32) {
        let keys =
            self.root().at(Position(slot)).as_object().map(Entries::sorted).unwrap_or_default();
        let repeat = keys.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1);
        self.duplicates.extend(repeat.map(|position| position.0));
    }
}

struct Builder<'s> {
    document: Document<'s>,
    depth_left: usize,
    too_deep: bool,
}

impl<'s> Builder<'s> {
    fn new(source: &'s str, max_depth: usize) -> Self {
        let nodes = Nodes::with_capacity(if source.len() < EXACT_FROM {
            source.len() / 6
        } else {
            most_nodes(source.as_bytes())
        });
        let document = Document { source, nodes, ..Document::default() };
        Self { document, depth_left: max_depth, too_deep: false }
    }

    fn build<'de>(
        mut self,
        input: impl Deserializer<'de, Error = serde_json::Error>,
    ) -> Result<Document<'s>, ParseError> {
        match input.deserialize_any(&mut self) {
            Ok(()) => Ok(self.document),
            Err(_) if self.too_deep => Err(ParseError::TooDeep),
            Err(error) => Err(ParseError::Syntax(error)),
        }
    }

    #[inline]
    #[expect(clippy::unnecessary_wraps, reason = "it is the tail of each `visit_*`")]
    fn push<E>(&mut self, node: Node) -> Result<(), E> {
        self.document.nodes.push(node);
        Ok(())
    }

    /// Where `text` stands in the source, if it is a part of it.
    #[inline]
    fn locate(&self, text: &str) -> Option<Span> {
        let source = self.document.source;
        let start = text.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
        if start >= source.len() {
            return None;
        }
        let end = u32::try_from(start + text.len()).ok()?;
        Some(Span { start: u32::try_from(start).ok()?, end })
    }

    fn push_copy<E: de::Error>(&mut self, text: &str) -> Result<(), E> {
        let start = index(self.document.copied.len())?;
        self.document.copied.push_str(text);
        let end = index(self.document.copied.len())?;
        self.push(Node::Copied(Span { start, end }))
    }

    /// Reserves the node of a container, which [`Self::close`] fills in.
    #[inline]
    fn reserve(&mut self) -> usize {
        self.document.nodes.push(Node::Null);
        self.document.nodes.len() - 1
    }

    #[inline]
    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        let Some(depth_left) = self.depth_left.checked_sub(1) else {
            self.too_deep = true;
            return Err(E::custom("too deep"));
        };
        self.depth_left = depth_left;
        Ok(())
    }

    #[inline]
    fn close(&mut self, slot: usize, container: Node) {
        self.depth_left += 1;
        self.document.nodes[slot] = container;
    }
}

/// A hash of the key, as one set bit out of 64. If no two keys of an object get the same bit, none is
/// repeated, and the exact search is skipped.
#[inline]
pub(super) fn fingerprint(key: &[u8]) -> u64 {
    let byte = |index: usize| key.get(index).copied().map_or(0, usize::from);
    let length = key.len();
    1 << ((length * 13 + byte(0) * 7 + byte(length / 2)) % 64)
}

#[inline]
fn index<E: de::Error>(len: usize) -> Result<u32, E> {
    u32::try_from(len).map_err(|_| E::custom(TOO_LARGE))
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(Node::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.push(Node::Unsigned(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.push(Node::Signed(value))
    }

    #[expect(clippy::cast_precision_loss, reason = "integers past 64 bits are read as doubles")]
    fn visit_u128<E>(self, value: u128) -> Result<(), E> {
        self.push(Node::Float(value as f64))
    }

    #[expect(clippy::cast_precision_loss, reason = "integers past 64 bits are read as doubles")]
    fn visit_i128<E>(self, value: i128) -> Result<(), E> {
        self.push(Node::Float(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.push(Node::Float(value))
    }

    #[inline]
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<(), E> {
        match self.locate(text) {
            Some(span) => self.push(Node::Borrowed(span)),
            None => self.push_copy(text),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.push_copy(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let slot = self.reserve();
        self.descend()?;
        let mut len = 0;
        while items.next_element_seed(&mut *self)?.is_some() {
            len += 1;
        }
        let end = index(self.document.nodes.len())?;
        self.close(slot, Node::Array { len, end });
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let slot = self.reserve();
        let mut key = entries.next_key_seed(KeySeed(self))?;
        if key == Some(Key::NumberMarker) {
            let digits: String = entries.next_value()?;
            let number = serde_json::from_str(&digits)
                .map_err(|_| de::Error::custom("number out of range"))?;
            self.document.nodes[slot] = Node::Float(number);
            return Ok(());
        }
        self.descend()?;
        let (mut len, mut seen, mut seen_twice) = (0, 0, 0);
        while let Some(Key::Stored(bit)) = key {
            seen_twice |= seen & bit;
            seen |= bit;
            entries.next_value_seed(&mut *self)?;
            len += 1;
            key = entries.next_key_seed(KeySeed(self))?;
        }
        let end = index(self.document.nodes.len())?;
        self.close(slot, Node::Object { len, end });
        if seen_twice != 0 {
            self.document.find_duplicate(index(slot)?);
        }
        Ok(())
    }
}

#[derive(PartialEq)]
enum Key {
    /// With its [`fingerprint`].
    Stored(u64),
    NumberMarker,
}

struct KeySeed<'b, 's>(&'b mut Builder<'s>);

impl<'de> DeserializeSeed<'de> for KeySeed<'_, '_> {
    type Value = Key;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Key, D::Error> {
        input.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for KeySeed<'_, '_> {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object key")
    }

    #[inline]
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Key, E> {
        // The real marker comes from `serde_json` itself, and so is no part of the source. A client
        // that sends the same text gets a plain key.
        match self.0.locate(text) {
            Some(span) => self
                .0
                .push(Node::Borrowed(span))
                .map(|()| Key::Stored(fingerprint(text.as_bytes()))),
            None if text == NUMBER_KEY => Ok(Key::NumberMarker),
            None => self.visit_str(text),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Key, E> {
        self.0.push_copy(text).map(|()| Key::Stored(fingerprint(text.as_bytes())))
    }
}
