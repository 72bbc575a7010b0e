//! Notes the nodes of a JSON text while `serde_json` writes it, so that it need not be read back.
//!
//! Each node comes from the very call that writes its bytes. What a parser might read otherwise, such
//! as an escape, an `f32` or raw JSON, ends the recording, and the text is parsed after all.

use std::io::{self, Write};

use serde_json::ser::{CharEscape, CompactFormatter, Formatter};

use super::MAX_DEPTH;
use super::document::{Document, Node, Nodes, Span};
use super::parse::fingerprint;
use super::spares::{NODES, TEXTS};

/// The most that allocators hand out from their quickest lists.
const FIRST_BYTES: usize = 1024;
const CLOSING_BYTES: usize = 64;

pub(super) type Recording<'r> = serde_json::Serializer<io::Sink, &'r mut Recorder>;

#[derive(Default)]
pub(super) struct Recorder {
    text: Vec<u8>,
    nodes: Nodes,
    innermost: Container,
    outer: Vec<Container>,
    string_start: usize,
    /// Objects that may repeat a key.
    suspects: Vec<u32>,
    is_in_string: bool,
    has_given_up: bool,
    pub(super) has_null: bool,
}

/// An array or an object that is being written.
#[derive(Clone, Copy, Default)]
struct Container {
    slot: usize,
    len: u32,
    /// The fingerprints of its keys, and those that have come twice.
    seen: u64,
    seen_twice: u64,
}

/// The indices are cut short only in a text of 4 GiB, whose nodes `finish` throws away.
#[expect(clippy::cast_possible_truncation)]
impl Recorder {
    pub(super) fn of(
        write: &dyn Fn(&mut Recording<'_>) -> serde_json::Result<()>,
    ) -> serde_json::Result<Self> {
        let mut this = Self {
            text: Vec::with_capacity(FIRST_BYTES),
            nodes: Nodes::with_capacity(FIRST_BYTES / size_of::<Node>()),
            ..Self::default()
        };
        write(&mut serde_json::Serializer::with_formatter(io::sink(), &mut this))?;
        Ok(this)
    }

    /// A document whose strings are the whole text. It has no nodes if the recording has ended early.
    pub(super) fn finish(self) -> Document<'static> {
        let copied = String::from_utf8(self.text).unwrap_or_default();
        if self.has_given_up || u32::try_from(copied.len()).is_err() {
            return Document { copied, ..Document::default() };
        }
        let mut document = Document { copied, nodes: self.nodes, ..Document::default() };
        for slot in self.suspects {
            document.find_duplicate(slot);
        }
        document
    }

    /// A number or a boolean that is the key of a map is written within a string.
    #[inline]
    fn scalar(&mut self, node: Node) {
        if !self.is_in_string {
            self.nodes.push(node);
        }
    }

    #[inline]
    fn open(&mut self, bracket: u8) {
        self.text.push(bracket);
        let inner = Container { slot: self.nodes.len(), ..Container::default() };
        self.outer.push(std::mem::replace(&mut self.innermost, inner));
        self.nodes.push(Node::Null);
        self.has_given_up |= self.outer.len() > MAX_DEPTH;
    }

    #[inline]
    fn next_member(&mut self, is_first: bool) {
        if !is_first {
            self.text.push(b',');
        }
        self.innermost.len = self.innermost.len.wrapping_add(1);
    }

    #[inline]
    fn next_item(&mut self, is_first: bool) {
        self.next_member(is_first);
        NODES.anticipate(&mut self.nodes);
        TEXTS.anticipate(&mut self.text);
    }

    #[inline]
    fn close(&mut self, bracket: u8) {
        self.text.push(bracket);
        let Container { slot, len, seen_twice, .. } = self.innermost;
        let end = self.nodes.len() as u32;
        self.nodes[slot] =
            if bracket == b']' { Node::Array { len, end } } else { Node::Object { len, end } };
        if seen_twice != 0 {
            self.suspects.push(slot as u32);
        }
        self.innermost = self.outer.pop().unwrap_or_default();
    }

    #[inline]
    fn open_string(&mut self) {
        self.text.push(b'"');
        (self.string_start, self.is_in_string) = (self.text.len(), true);
    }

    #[inline]
    fn close_string(&mut self) {
        self.nodes.push(Node::Copied(Span {
            start: self.string_start as u32,
            end: self.text.len() as u32,
        }));
        self.text.push(b'"');
        self.is_in_string = false;
    }

    #[inline]
    fn close_key(&mut self) {
        let bit =
            fingerprint(self.text.get(self.string_start..self.text.len() - 1).unwrap_or_default());
        self.innermost.seen_twice |= self.innermost.seen & bit;
        self.innermost.seen |= bit;
        self.text.push(b':');
    }
}

fn signed(value: i64) -> Node {
    u64::try_from(value).map_or(Node::Signed(value), Node::Unsigned)
}

/// Methods whose bytes `serde_json` writes, after `$note` has run.
macro_rules! values {
    (|$this:ident, $value:ident| $($($method:ident($type:ty))+ => $note:expr;)*) => {$($(
        #[inline]
        fn $method<W: ?Sized + Write>(&mut self, _: &mut W, $value: $type) -> io::Result<()> {
            let $this = &mut **self;
            $note;
            CompactFormatter.$method(&mut $this.text, $value)
        }
    )+)*};
}

/// Methods whose bytes `$write` writes.
macro_rules! punctuation {
    (|$this:ident| $($method:ident($($argument:ident)?) => $write:expr;)*) => {$(
        #[inline]
        fn $method<W: ?Sized + Write>(&mut self, _: &mut W $(, $argument: bool)?) -> io::Result<()> {
            let $this = self;
            $write;
            Ok(())
        }
    )*};
}

impl Formatter for &mut Recorder {
    values! { |this, value|
        write_bool(bool) => this.scalar(Node::Bool(value));
        write_u8(u8) write_u16(u16) write_u32(u32) => this.scalar(Node::Unsigned(value.into()));
        write_u64(u64) => this.scalar(Node::Unsigned(value));
        write_i8(i8) write_i16(i16) write_i32(i32) => this.scalar(signed(value.into()));
        write_i64(i64) => this.scalar(signed(value));
        write_f64(f64) => this.scalar(Node::Float(value));
        write_f32(f32) write_i128(i128) write_u128(u128) write_number_str(&str)
        write_raw_fragment(&str) write_char_escape(CharEscape) => this.has_given_up = true;
    }

    punctuation! { |this|
        begin_string() => this.open_string();
        end_string() => this.close_string();
        begin_array() => this.open(b'[');
        begin_array_value(is_first) => this.next_item(is_first);
        end_array() => this.close(b']');
        begin_object() => this.open(b'{');
        begin_object_key(is_first) => this.next_member(is_first);
        begin_object_value() => this.close_key();
        end_object() => this.close(b'}');
    }

    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        _: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // A buffer that a long string has just filled would be copied for the closing quote.
        self.text.reserve(text.len() + CLOSING_BYTES);
        self.text.write_all(text.as_bytes())
    }

    #[inline]
    fn write_null<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.scalar(Node::Null);
        self.has_null = true;
        self.text.write_all(b"null")
    }
}
